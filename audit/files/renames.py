"""A rename is journaled as a file that goes and one that comes. This pairs them again."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePath

from msgspec.structs import replace

from audit.files.plan import Step
from storage.file_state import State, path_of
from storage.reads.changes import Change

Renames = list[tuple[str, str]]  # the old and the new name, oldest first


def renames_in(changes: list[Change]) -> Renames:
    """Within one call, by content. Among equal files, the name decides."""
    gone: dict[tuple[object, ...], dict[str, str]] = defaultdict(dict)
    for change in changes:
        if change.before and change.after and change.after.kind == "absent":
            gone[_key(change, change.before)][os.path.basename(change.before.path)] = change.before.path
    found = []
    for change in changes:
        if (new := change.after) and (new.digest or new.skipped) and (olds := gone.get(_key(change, new))):
            only = next(iter(olds.values())) if len(olds) == 1 and new.size else None
            if old := olds.get(os.path.basename(new.path), only):
                found.append((path_of(old), path_of(new.path)))
    return found


def old_names(changes: list[Change], is_meant: Callable[[str], bool]) -> frozenset[str]:
    """Of the files that are meant, with the folders that went with them. Without them, an undo would leave neither."""
    names: set[str] = set()
    for old, new in reversed(renames_in(changes)):
        if new in names or is_meant(new):
            names.add(old)
    removed = {path_of(each.after.path) for each in changes if each.after and each.after.kind == "absent"}
    return frozenset(names | removed.intersection(str(each) for name in names for each in PurePath(name).parents))


def with_renames(steps: list[Step], changes: list[Change]) -> list[Step]:
    renames = renames_in(changes)
    new_of, old_of = dict(renames), {new: old for old, new in renames}
    return [replace(step, moved_to=new_of.get(step.name, ""), moved_from=old_of.get(step.name, "")) for step in steps]


def _key(change: Change, state: State) -> tuple[object, ...]:
    return change.start_seq, state.place, state.digest or state.stamp()
