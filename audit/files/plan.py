"""What an undo would do to each path, and what stands in its way."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from audit.config.files import MAX_MB, MEGABYTE
from audit.files.place import HERE, Place
from audit.files.saving import read
from audit.files.states import absent, look_again
from audit.files.survey import lies_in
from audit.files.wording import SKIP_REASONS
from storage.file_state import State
from storage.reader import Reader
from storage.reads.changes import Change
from storage.reads.files import is_held
from storage.route import full_name

Action = Literal["restore", "recreate", "remove", "move back", "none", "skipped"]


class Step(Struct):
    path: str
    action: Action
    wanted: State
    found: State  # when the plan was made
    note: str = ""
    conflict: str = ""  # only `--force` goes past it
    source: str = ""  # of a move
    place: Place = HERE
    is_unnamed: bool = False  # it changed while a call ran, and no call named it
    is_by_editing_tools: bool = False
    is_in_background: bool = False
    has_no_end: bool = False  # its calls never reported one
    can_be_forced: bool = False  # it is skipped, but `--force` would take it
    absent_machine: str = ""  # its own, if that cannot be reached
    call_id: int | None = None  # the first that changed it
    moved_to: str = ""  # by a call
    moved_from: str = ""

    @property
    def name(self) -> str:
        """The path, with its machine."""
        return full_name(self.place.machine, self.path)


def read_now(path: str, place: Place = HERE) -> tuple[State, bytes | None]:
    """What restore and undo replace is saved whatever `[backup]` says."""
    return read(path, look_again(path, place=place), MAX_MB * MEGABYTE, place)


def plan(reader: Reader, changes: list[Change], place: Place = HERE) -> list[Step]:
    """One step for each path that the calls left otherwise than they found it, in the order of paths."""
    chains = chains_of(changes, lambda state: state.location)
    planner = _Planner(reader, chains, place)
    return [_with_causes(step, chains[path], place) for path in sorted(chains) if (step := planner.step(path))]


def chains_of(changes: list[Change], key: Callable[[State], str]) -> dict[str, list[Change]]:
    chains: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        if state := change.before or change.after:
            chains[key(state)].append(change)
    return chains


def ends_of(chain: list[Change]) -> tuple[State | None, State | None]:
    """How the calls found a path, and how they left it."""
    return chain[0].before, max(chain, key=lambda change: change.end_seq).after


def _with_causes(step: Step, chain: list[Change], place: Place) -> Step:
    return replace(
        step,
        place=place,
        call_id=chain[0].call_id,
        is_unnamed=all(change.before and change.before.unnamed for change in chain),
        is_by_editing_tools=all(change.is_by_editing_tool for change in chain),
        is_in_background=any(
            change.is_in_background or (change.before and change.before.in_background) for change in chain
        ),
        has_no_end=all(change.after is None for change in chain),
    )


class _Planner:
    def __init__(self, reader: Reader, chains: dict[str, list[Change]], place: Place) -> None:
        self._reader, self._chains, self._place = reader, chains, place
        place.refresh(chains)
        place.expect_reads(path for path, chain in chains.items() if chain[0].before and not chain[0].before.skipped)
        real_folder = cache(place.realpath)
        self._seen = {path: look_again(path, real_folder, place) for path in chains}
        self._moves = self._find_moves()
        self._sources = set(self._moves.values())

    def step(self, path: str) -> Step | None:
        chain, seen = self._chains[path], self._seen[path]
        wanted, left = ends_of(chain)
        if not wanted:
            return Step(path, "skipped", seen, seen, "its earlier state was not recorded")
        if path in self._moves:
            return Step(path, "move back", wanted, seen, source=self._moves[path])
        if lies_in(self._sources, path):  # the move will have emptied it
            left = seen = absent(path, self._place)
        if (left and wanted.is_unchanged_in(left)) or (wanted.skipped and lies_in(self._moves, path)):
            return None
        if reason := wanted.skipped or (wanted.kind == "absent" and left and left.skipped):
            note = f"{'it' if wanted.skipped else 'new, but stays: it'} {SKIP_REASONS[reason]}"
            return None if wanted.is_unchanged_in(seen) else Step(path, "skipped", wanted, seen, note)
        found, _ = read(path, replace(seen), MAX_MB * MEGABYTE, self._place)
        if found.equals(wanted):
            return Step(path, "none", wanted, found, "already as before") if left else None
        if found.skipped:
            note = f"what is there now {SKIP_REASONS[found.skipped]}"
            return Step(path, "skipped", wanted, found, note, "" if left and left.holds_the_same_as(found) else note)
        if wanted.digest and not is_held(self._reader, wanted.digest):
            return Step(path, "skipped", wanted, found, "its saved content was erased by `prune` or `forget`")
        conflict = next(_conflicts(chain, wanted, left, seen if left and left.skipped else found), "")
        return Step(path, _action(wanted, found), wanted, found, conflict=conflict)

    def _find_moves(self) -> dict[str, str]:
        """What was skipped can still be taken back if it was only moved. Each old path, with where it is now."""
        places = {seen.stamp(): path for path, seen in self._seen.items() if seen.inode}
        moves: dict[str, str] = {}
        for path in sorted(self._chains):
            wanted = self._chains[path][0].before
            if wanted and wanted.skipped and self._seen[path].kind == "absent" and not lies_in(moves, path):
                source = places.pop(wanted.stamp(), None)
                was_there = source and self._chains[source][0].before
                if source and was_there and was_there.inode != wanted.inode:  # else it is a hard link
                    moves[path] = source
        return moves


def _action(wanted: State, found: State) -> Action:
    if wanted.kind == "absent":
        return "remove"
    return "recreate" if found.kind == "absent" else "restore"


def _conflicts(chain: list[Change], wanted: State, left: State | None, found: State) -> Iterator[str]:
    is_half_undone = found.kind == "absent" and (not left or left.kind != wanted.kind or wanted.kind == "link")
    if not is_half_undone and not found.holds_the_same_as(wanted):
        if not left:
            yield "the call never reported its end, so later work cannot be told from its own"
        elif not found.holds_the_same_as(left):
            yield "changed since the call"
    known, busy_until = [wanted], 0  # a call that starts while another one runs may find anything
    for change in chain:
        if change.is_contested:
            yield "another call changed it at the same time"
        before = change.before if change.start_seq > busy_until else None
        if before and not any(map(before.holds_the_same_as, reversed(known))):
            yield "changed between the calls, by something else"
        known += [change.after] if change.after else []
        busy_until = max(busy_until, change.end_seq)
