"""The rule `git-discard`: uncommitted work is saved, and Git is stopped only where that cannot be done."""

import os
from collections.abc import Iterator

from audit.files.discards import Discard
from audit.files.survey import lies_in
from audit.files.wording import SKIP_REASONS
from audit.files.work import Work
from audit.guard.messages import IF_REFUSED, finding
from audit.rules.model import Verdict
from storage.file_state import State


def objections(work: Work) -> Iterator[Verdict]:
    for discard in work.discards:
        if problem := discard.problem or next(_problems(work, discard), None):
            command = discard.call.command
            found = finding("git-discard", command, f"discards uncommitted work that cannot be saved first: {problem}")
            reason = f"{found}\nCommit that work or copy it aside, and no question is needed. {IF_REFUSED}"
            yield Verdict("ask", "git-discard", reason, "data-loss", command=command)


def saved_from_index(work: Work) -> Iterator[State]:
    """What was staged and then edited again exists only in Git's index."""
    for discard in work.discards:
        for path in discard.staged:
            file = work.survey.states.get(path)
            data = None if work.clock.is_up() else discard.repository.staged(path, work.scope.max_bytes)
            if not file or file.skipped or data is None:
                discard.problem = f"the staged content of {path} could not be read"
            else:
                yield work.saver.keep(State(file.path, "file", size=len(data), mode=file.mode), data)


def _problems(work: Work, discard: Discard) -> Iterator[str]:
    modified, untracked = set(discard.modified), set(discard.untracked)
    for path, state in work.survey.states.items():
        is_work = lies_in(modified, path) or (lies_in(untracked, path) and not _is_generated(work, path, state))
        if is_work and state.skipped and state.skipped != "special":
            yield f"{state.path} {SKIP_REASONS[state.skipped]}"
    if not (modified | untracked) <= work.survey.states.keys():
        yield f"it {SKIP_REASONS['count']}"
    if work.saver.has_failed and (modified or untracked):
        yield f"it {SKIP_REASONS['disk']}"


def _is_generated(work: Work, path: str, state: State) -> bool:
    return work.scope.is_generated(path if state.kind == "folder" else os.path.dirname(path))
