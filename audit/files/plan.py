"""What an undo would do to each path, and what stands in its way."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from audit.files.changes import Change
from audit.files.saving import read
from audit.files.settings import MAX_MB, MEGABYTE
from audit.files.survey import look_again
from audit.files.wording import SKIP_REASONS
from storage.file_state import State, path_of
from storage.reader import Reader

Action = Literal["restore", "recreate", "remove", "move back", "none", "skipped"]


class Step(Struct):
    path: str
    action: Action
    wanted: State
    found: State  # when the plan was made
    note: str = ""
    conflict: str = ""  # only `--force` goes past it
    source: str = ""  # of a move


def read_now(path: str, real_folder: Callable[[str], str] = os.path.realpath) -> tuple[State, bytes | None]:
    """What restore and undo replace is saved whatever `[backup]` says."""
    return read(path, look_again(path, real_folder), MAX_MB * MEGABYTE)


def plan(reader: Reader, changes: list[Change]) -> list[Step]:
    """One step for each path that the calls left otherwise than they found it, in the order of paths."""
    chains: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        if state := change.before or change.after:
            chains[path_of(state.path)].append(change)
    planner = _Planner(reader, chains)
    steps = [step for path in sorted(chains) if (step := planner.step(path))]
    sources = {step.source for step in steps}
    return [step for step in steps if not (step.path in sources and step.action == "skipped")]


class _Planner:
    def __init__(self, reader: Reader, chains: dict[str, list[Change]]) -> None:
        self._reader, self._chains = reader, chains
        self._real_folder = cache(os.path.realpath)
        self._arrivals = {
            after.stamp(): path
            for path, chain in chains.items()
            if (after := chain[-1].after) and after.skipped and after.inode
        }

    def step(self, path: str) -> Step | None:
        chain = self._chains[path]
        wanted, left = chain[0].before, chain[-1].after
        seen = look_again(path, self._real_folder)
        if not wanted:
            return Step(path, "skipped", seen, seen, "its earlier state was not recorded")
        if left and wanted.equals(left) and not wanted.is_partly_listed():
            return None
        if wanted.skipped or (wanted.kind == "absent" and left and left.skipped):
            return self._step_without_content(path, wanted, left, seen)
        found, _ = read(path, replace(seen), MAX_MB * MEGABYTE)
        if found.equals(wanted):
            return Step(path, "none", wanted, found, "already as before") if left else None
        if found.skipped:
            return Step(path, "skipped", wanted, found, f"what is there now {SKIP_REASONS[found.skipped]}")
        if wanted.digest and not self._reader.value("SELECT 1 FROM contents WHERE digest = ?", (wanted.digest,)):
            return Step(path, "skipped", wanted, found, "its saved content was erased by `prune` or `forget`")
        action: Action = "remove" if wanted.kind == "absent" else "recreate" if found.kind == "absent" else "restore"
        conflict = next(_conflicts(chain, wanted, seen if left and left.skipped else found), "")
        return Step(path, action, wanted, found, conflict=conflict)

    def _step_without_content(self, path: str, wanted: State, left: State | None, seen: State) -> Step | None:
        """What was too large to save can still be taken back if it was only moved."""
        if seen.holds_the_same_as(wanted) and not wanted.is_partly_listed():
            return None
        source = self._arrivals.get(wanted.stamp(), path) if wanted.skipped else path
        if source != path and seen.kind == "absent" and look_again(source).inode == wanted.inode:
            return Step(path, "move back", wanted, seen, source=source)
        reason = SKIP_REASONS[wanted.skipped or (left and left.skipped) or "unreadable"]
        return Step(path, "skipped", wanted, seen, f"it {reason}" if wanted.skipped else f"new, but stays: it {reason}")


def _conflicts(chain: list[Change], wanted: State, found: State) -> Iterator[str]:
    left = chain[-1].after
    is_half_undone = found.kind == "absent" and (not left or left.kind != wanted.kind)
    if not is_half_undone and not found.holds_the_same_as(wanted):
        if not left:
            yield "the call never reported its end, so later work cannot be told from its own"
        elif not found.holds_the_same_as(left):
            yield "changed since the call"
    known = [wanted]  # calls that overlap start from the same state
    for change in chain:
        if change.before and not any(map(change.before.holds_the_same_as, reversed(known))):
            yield "changed between the calls, by something else"
        known += [change.after] if change.after else []
