"""The rule `git-discard`: uncommitted work is saved, and Git is stopped only where that cannot be done."""

import os
from collections.abc import Iterator

from audit.files.call_files import CallFiles, files_before
from audit.files.discards import Discard
from audit.files.survey import lies_in
from audit.files.unsaved import unsaved
from audit.files.wording import SKIP_REASONS
from audit.guard.groups import GIT_DISCARD
from audit.guard.messages import IF_REFUSED, finding
from audit.model.verdict import Verdict
from audit.rules.context import Context
from storage.file_state import State


def check(context: Context) -> Iterator[Verdict]:
    files = context.shared(files_before)
    for discard in files.discards:
        if problem := discard.problem or next(_problems(files, discard), None):
            command = discard.call.command
            found = finding(GIT_DISCARD, command, f"discards uncommitted work that cannot be saved first: {problem}")
            reason = f"{found}\nCommit that work or copy it aside, and no question is needed. {IF_REFUSED}"
            yield Verdict("ask", GIT_DISCARD, reason, "data-loss", command=command)


def _problems(files: CallFiles, discard: Discard) -> Iterator[str]:
    modified, untracked = set(discard.modified), set(discard.untracked)
    for path, state in unsaved(files, modified | untracked):
        if state.skipped and (lies_in(modified, path) or not _is_generated(files, path, state)):
            yield f"{state.path} {SKIP_REASONS[state.skipped]}"
    if files.saver.has_failed and (modified or untracked):
        yield f"it {SKIP_REASONS['disk']}"


def _is_generated(files: CallFiles, path: str, state: State) -> bool:
    return files.coverage.is_generated(path if state.kind == "folder" else os.path.dirname(path))
