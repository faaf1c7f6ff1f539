"""The files of one hook call that lie on other machines."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from audit.files.call_files import Store
from audit.files.coverage import Coverage
from audit.files.remote.changes import changes_by, changes_in
from audit.files.remote.connection import Unreachable
from audit.files.remote.loops import with_loops_unrolled
from audit.files.remote.machine import Wish
from audit.files.remote.machines import Machines
from audit.files.remote.targets import NOT_NAMED, Change
from audit.files.saving import Compared, Saver, read
from audit.files.survey import MAX_SECONDS, Clock, Survey, lies_in
from audit.model.command import Command, Reading, is_known
from audit.recording.secret_commands import exposure_of
from audit.rules.context import Context
from storage.file_state import State
from storage.route import Route, machine_of

_SECONDS = 2.7  # of one hook, for all machines
_MACHINES_AT_ONCE = 16
_REARRANGING = ("mount", "ln")  # behind them, a path may lead to other files than were saved

Found = dict[str, tuple[State, bytes | None]]  # by path


class RemoteFiles:
    def __init__(self, context: Context, reading: Reading) -> None:
        self._context, self._reading, self._line = context, reading, context.call.command or ""
        self._coverage = Coverage(context.config.backup, context.home, "/", context.redactor)
        self._machines = Machines(context.home, context.config.remote, context.env, time.monotonic() + _SECONDS)
        self._saver = Saver(context.outbox.event, context.redactor, Store(context.journal).put)
        self._changes: dict[Route, list[Change]] = {}
        self._found: dict[Route, Found] = {}
        self._surveys: dict[Route, Survey] = {}
        self._problems: dict[str, str] = {}  # by machine
        self._is_relied_on = False
        self._take_changes(reading)
        context.allow_seconds(MAX_SECONDS)
        context.outbox.afterwards.append(self._machines.close)

    def look_before(self) -> None:
        """It fetches the files, and saves nothing yet."""
        wishes = {
            route: [wish for each in changes for wish in each.wishes()] for route, changes in self._changes.items()
        }
        routes = self._expect({route: (wished, []) for route, wished in wishes.items() if wished})
        with suppress(Unreachable):
            reached = {route: self._changes[route] for route in routes}
            self._take_changes(with_loops_unrolled(self._context, reached, self._machines))
        for route in routes:
            with self._attempt(route):
                survey, place = self._survey(route), self._machines.at(route)
                survey.add(target for change in self._changes.get(route, ()) for target in change.targets(place))
                self._fetch(route, {})

    def save_before(self) -> None:
        """A file that two routes reach is saved once, by one that can read it."""
        best: dict[str, tuple[State, bytes | None]] = {}
        for route in sorted(self._found, key=len, reverse=True):
            for state, data in self._found[route].values():
                if state.path not in best or (best[state.path][0].skipped and not state.skipped):
                    best[state.path] = state, data
        states = [self._saver.keep(*each) for each in best.values()]
        if self._is_relied_on:  # whether the call may go on depends on whether they reach the disk
            self._saver.send_ahead()
        self._saver.finish(before=states)
        for machine, problem in self._problems.items():
            self._context.tell(f"nothing was saved on {machine}, so undo cannot take this back: {problem}")
        hiding = (each for changes in self._changes.values() for each in changes if each.hides_files())
        if change := next((each for each in hiding if machine_of(each.route) not in self._problems), None):
            what = f"`{change.command.program}` on {machine_of(change.route)}"
            self._context.tell(f"undo cannot take back all of {what}: {NOT_NAMED}")
        if any(state.skipped == "disk" for state in states):
            self._context.tell(f"remote files were NOT saved; check the free space of {self._context.home.data}")

    def save_after(self, states: Iterable[State]) -> None:
        earlier: dict[Route, dict[str, State]] = defaultdict(dict)
        for state in states:
            earlier[state.place][state.location] = state
        self._problems.clear()
        for route in self._expect({route: (list(_wishes_for(each)), list(each)) for route, each in earlier.items()}):
            with self._attempt(route):
                survey = self._survey(route)
                survey.revisit(earlier[route], with_news=True)
                self._fetch(route, earlier[route])
        compared = self._compared({state.path: state for each in earlier.values() for state in each.values()})
        unchanged = self._saver.finish_with_changes(compared)
        self._context.outbox.event.facts["files"]["unchanged"] = unchanged
        for machine, problem in self._problems.items():
            self._context.tell(f"what this call left on {machine} was not saved, so undo will need --force: {problem}")

    def can_take_back(self, command: Command) -> bool:
        self._is_relied_on = True
        changes = list(changes_by(command, self._reading, self._line))
        is_rearranged = any(each.program in _REARRANGING and not each.is_local for each in self._reading.commands)
        with suppress(Unreachable):
            return bool(changes) and not (is_rearranged or self._saver.has_failed) and all(map(self._holds, changes))
        return False

    def _holds(self, change: Change) -> bool:
        """What the line moves may end up among what it removes, so that has to be saved as well."""
        if change.route not in self._found or not change.is_named():
            return False
        survey, place = self._surveys[change.route], self._machines.at(change.route)
        if change.may_stray(place):
            return False
        moves = (each for each in self._changes[change.route] if each.effect.kind == "move")
        roots = {survey.resolve(target) or "" for each in (change, *moves) for target in each.targets(place)}
        found = self._found[change.route]
        lost = (path for path, (state, _) in found.items() if state.skipped and not self._is_generated(path, state))
        return roots <= found.keys() and not any(lies_in(roots, path) for path in lost)

    def _is_generated(self, path: str, state: State) -> bool:
        """A folder that a program can make again. Git's own is left out of backups too, but is no such folder."""
        return state.kind == "folder" and self._coverage.is_generated(path) and "/.git/" not in f"{path}/"

    def _take_changes(self, reading: Reading) -> None:
        self._changes = {}
        for change in changes_in(reading, self._line):
            if not self._context.config.remote.lists(change.host):
                continue
            if change.route:
                self._changes.setdefault(change.route, []).append(change)
            elif is_known(change.host):
                self._problems[change.host] = change.obstacle
        self._secret_copies = exposure_of(self._line, reading, self._context.redactor.names, on_disk=False).copies

    def _expect(self, expected: dict[Route, tuple[list[Wish], list[str]]]) -> list[Route]:
        """The one round trip, to all machines at once. Returns those that have answered."""

        def ask(route: Route) -> Route | None:
            with self._attempt(route):
                self._machines.at(route).expect(*expected[route])
                return route
            return None

        return list(filter(None, _each_of(ask, list(expected))))

    @contextmanager
    def _attempt(self, route: Route) -> Iterator[None]:
        try:
            yield
        except Unreachable as failure:
            self._problems[machine_of(route)] = str(failure)

    def _survey(self, route: Route) -> Survey:
        self._surveys[route] = Survey(self._coverage, Clock(self._context.allow_seconds), self._machines.at(route))
        return self._surveys[route]

    def _fetch(self, route: Route, earlier: Mapping[str, State]) -> None:
        place, states = self._machines.at(route), self._surveys[route].states
        secret = {
            place.realpath(path)
            for change in self._changes.get(route, ())
            for machine, copy in self._secret_copies
            if machine == change.machine and is_known(path := change.anchored(copy, place))
        }
        self._saver.secret_paths |= {place.name(path) for path in states if lies_in(secret, path)}
        for path, before in earlier.items():
            if before.skipped and before.is_unchanged_in(states[path]):
                states[path] = before
        place.expect_reads(path for path, state in states.items() if not state.skipped)
        read_there = partial(read, max_bytes=self._coverage.max_bytes, place=place)
        self._found[route] = {path: read_there(path, state) for path, state in states.items()}

    def _compared(self, earlier: dict[str, State]) -> Iterator[Compared]:
        """Each file once, by the route that has saved it."""
        done = set()
        for route, found in self._found.items():
            for after, data in found.values():
                before = earlier.get(after.path)
                if after.path not in done and (not before or before.place == route):
                    done.add(after.path)
                    yield before, after, data


def _wishes_for(earlier: dict[str, State]) -> Iterator[Wish]:
    """The outermost paths below which something may have appeared."""
    roots = {path for path, state in earlier.items() if state.whole or state.kind == "absent"}
    return (Wish(path, is_tree=True) for path in roots if not lies_in(roots, path.rpartition("/")[0] or "/"))


def _each_of(ask: Callable[[Route], Route | None], routes: Sequence[Route]) -> Iterable[Route | None]:
    if len(routes) < 2:
        return map(ask, routes)
    with ThreadPoolExecutor(_MACHINES_AT_ONCE) as pool:
        return pool.map(ask, routes)
