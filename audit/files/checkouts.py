"""What a switch of branches did to files is Git's to take back. Undo would only copy one branch into the other."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import PurePath

from msgspec.structs import replace

from audit.config.files import MAX_MB, MEGABYTE
from audit.files.git import GitFailed, Repository
from audit.files.plan import Step
from audit.files.ways_back import SWITCH_BACK
from audit.shell.options import Arguments
from storage.reader import Reader
from storage.reads import changes, watched
from storage.reads.changes import Selection

_CHECKED_OUT = f"Git checked it out, and `{SWITCH_BACK}` takes that back"


def spare_checkouts(reader: Reader, selection: Selection, steps: list[Step]) -> list[Step]:
    """Until HEAD is back."""
    paths = set(_checked_out(reader, selection, {step.name: step for step in steps}))
    if not paths:
        return steps
    folders = {step.path for step in steps if "folder" in (step.wanted.kind, step.found.kind)}
    paths |= {folder for path in paths for folder in map(str, PurePath(path).parents) if folder in folders}

    def spared(step: Step) -> Step:
        if step.name not in paths or step.action in ("none", "skipped"):
            return step
        return replace(step, action="skipped", note=_CHECKED_OUT, conflict="", can_be_forced=True)

    return list(map(spared, steps))


def _checked_out(reader: Reader, selection: Selection, steps: dict[str, Step]) -> Iterator[str]:
    for call in changes.acting_calls(reader, changes.narrowed(selection)):
        if (head := watched.moved_head(reader, call.id)) and head["switched"]:
            repository = Repository(call.cwd or "/", Arguments({}, []), os.environ)
            with suppress(GitFailed):
                if repository.top and repository.head() != head["old"]:
                    paths = steps.keys() & repository.differing_between(head["old"], head["new"])
                    yield from (path for path in paths if not _held_work(steps[path], repository, head["old"]))


def _held_work(step: Step, repository: Repository, commit: str) -> bool:
    """Uncommitted, which only undo can bring back. The hook names each file whose work a switch would discard."""
    if step.is_unnamed or not step.wanted.digest:
        return False
    committed = repository.content(commit, step.path, MAX_MB * MEGABYTE)
    return committed is None or sha256(committed).hexdigest() != step.wanted.digest
