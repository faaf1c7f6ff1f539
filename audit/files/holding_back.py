"""The steps of an undo that are left out, so that it loses nothing and is not held up."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from glob import iglob

from msgspec.structs import replace

from audit.files.diffs import is_binary
from audit.files.plan import Step, read_now

_BUSY = "a command in the background may still write it"


def spare_last_copies(steps: list[Step]) -> list[Step]:
    """Where a skipped file is gone, what a command has made may be all that is left of it, as after `gzip`."""
    lost = [step for step in steps if step.action == "skipped" and _is_lost(step)]
    if not lost:
        return steps
    first = next((step for step in lost if step.wanted.kind != "folder" or step.wanted.is_partly_listed()), None)
    note = f"new, but stays: it may be the only copy of {os.path.basename((first or lost[0]).wanted.path)}"

    def may_be_a_copy(step: Step) -> bool:
        if step.action != "remove" or step.found.kind != "file" or not step.found.size or step.is_by_editing_tools:
            return False
        return bool(first) or is_binary(read_now(step.path, step.place)[1] or b"")  # of `vendor`, an archive

    return [replace(step, action="skipped", note=note, conflict="") if may_be_a_copy(step) else step for step in steps]


def spare_busy_files(steps: list[Step]) -> list[Step]:
    """A log or a test database that has changed again is no later work, and holds up no other file."""
    conflicts = [step for step in steps if step.conflict and not step.place.route]
    written = _open_for_writing(step.path for step in conflicts) if conflicts else set()

    def spared(step: Step) -> Step:
        if step.conflict and (step.is_in_background or (step.path in written and not step.place.route)):
            return replace(step, action="skipped", note=_BUSY, conflict="", can_be_forced=True)
        if step.conflict and step.wanted.ignored:
            return replace(
                step, action="skipped", note=f"ignored by Git, and {step.conflict}", conflict="", can_be_forced=True
            )
        return step

    return list(map(spared, steps))


def _is_lost(step: Step) -> bool:
    wanted, found = step.wanted, step.found
    if not wanted.skipped and not wanted.digest:
        return False
    if wanted.kind == "file" and wanted.skipped:
        return found.inode != wanted.inode or (found.size or 0) < (wanted.size or 0)
    return wanted.kind in ("file", "folder") and (found.kind != wanted.kind or wanted.is_partly_listed())


def _open_for_writing(paths: Iterable[str]) -> set[str]:
    """By any process that we may look at. Linux shows a descriptor's direction in the mode of its link."""
    wanted, found = set(paths), set()
    for link in iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if (path := os.readlink(link)) in wanted and os.lstat(link).st_mode & stat.S_IWUSR:
                found.add(path)
    return found
