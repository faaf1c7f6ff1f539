"""The steps of an undo that are left out, so that it loses nothing and is not held up."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from glob import iglob

from msgspec.structs import replace

from audit.files.diffs import is_binary
from audit.files.plan import Step, read_now
from audit.files.survey import lies_in
from storage.file_state import State

_MOST_NAMES = 100
_PERHAPS_YOURS = "its call never reported its end, so the change may be yours"
_PERHAPS_THE_JOBS = "a command ran in the background, but the change may be yours"
_BUSY = "a command in the background may still write it"


def spare_last_copies(steps: list[Step], lost_since: Iterable[State]) -> list[Step]:
    """Where a skipped file is gone, what a command has made may be all that is left of it, as after `gzip`.

    `lost_since` are the unsaved files that any call has removed since. Of those, and of a folder such as `vendor`,
    only an archive or a namesake counts.
    """
    own = [step.wanted for step in steps if step.action == "skipped" and _is_lost(step)]
    folders = {os.path.dirname(step.path) for step in steps}
    others = [state for state in lost_since if _is_near(state, folders) and not os.path.lexists(state.location)]
    moved = {step.wanted.path for step in steps if step.action == "move back"}
    if not (lost := own + [state for state in others if state.path not in moved]):
        return steps
    grave = next((state for state in own if state.kind != "folder" or state.is_partly_listed()), None)
    names = [os.path.basename(state.path) for state in lost[:_MOST_NAMES]]

    def spared(step: Step) -> Step:
        if step.action not in ("remove", "restore") or step.found.kind != "file" or step.is_by_editing_tools:
            return step
        has_grown = (step.found.size or 0) > (step.wanted.size or 0)
        name = next((name for name in names if name in os.path.basename(step.path)), None)
        if not (name or (grave and has_grown) or is_binary(read_now(step.path, step.place)[1] or b"")):
            return step
        note = f"stays: it may be the only copy of {name or os.path.basename((grave or lost[0]).path)}"
        return replace(step, action="skipped", note=note, conflict="")

    return list(map(spared, steps))


def spare_busy_files(steps: list[Step]) -> list[Step]:
    """A log or a test database that has changed again is no later work, and holds up no other file."""
    conflicts = [step for step in steps if step.conflict and not step.place.route]
    written = _open_for_writing(step.path for step in conflicts) if conflicts else set()

    def spared(step: Step) -> Step:
        if not step.conflict:
            return step
        if step.is_unnamed and step.has_no_end:
            return _unless_forced(step, _PERHAPS_THE_JOBS if step.is_in_background else _PERHAPS_YOURS)
        if step.is_in_background or (step.path in written and not step.place.route):
            return _unless_forced(step, _BUSY)
        if step.wanted.ignored:
            return _unless_forced(step, f"ignored by Git, and {step.conflict}")
        return step

    return list(map(spared, steps))


def _unless_forced(step: Step, note: str) -> Step:
    return replace(step, action="skipped", note=note, conflict="", can_be_forced=True)


def _is_near(state: State, folders: set[str]) -> bool:
    """In or below a folder of the plan: other projects' losses are not this one's."""
    return not state.place and lies_in(folders, state.location)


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
