"""Planning an undo that reaches other machines."""

from collections import Counter, defaultdict
from contextlib import suppress

from audit.files.plan import Step, plan
from audit.files.remote.connection import Unreachable
from audit.files.remote.machines import Machines
from storage.file_state import State
from storage.reader import Reader
from storage.reads.changes import Change
from storage.route import Route, machine_of


def plan_everywhere(reader: Reader, changes: list[Change], machines: Machines) -> list[Step]:
    """This machine comes first. A file that several routes have reached takes the longest, which has sudo."""
    routes: dict[str, Route] = {}
    for state in map(_state_of, changes):
        routes[state.path] = max(state.place, routes.get(state.path, ()), key=len)
    routes |= _shared_routes({state.path: state.location for state in map(_state_of, changes)}, routes, machines)
    by_route: dict[Route, list[Change]] = defaultdict(list)
    for change in changes:
        by_route[routes[_state_of(change).path]].append(change)
    steps = [step for route, each in by_route.items() for step in _plan_at(route, reader, each, machines)]
    return sorted(steps, key=lambda step: (machine_of(step.wanted.place), step.path))


def _shared_routes(locations: dict[str, str], routes: dict[str, Route], machines: Machines) -> dict[str, Route]:
    """A file that the calls reached under two names of its machine goes back by one. All are by the file's name."""
    namesakes = Counter(locations[name] for name, route in routes.items() if route)
    doubtful: dict[Route, dict[str, str]] = defaultdict(dict)
    for name, route in routes.items():
        if route and namesakes[locations[name]] > 1:
            doubtful[route][locations[name]] = name
    first: dict[tuple[str, bytes], Route] = {}
    shared = {}
    for route in sorted(doubtful, key=len, reverse=True):
        with suppress(Unreachable):
            for path, identity in machines.at(route).identities(doubtful[route]).items():
                shared[doubtful[route].get(path, "")] = first.setdefault((path, identity), route)
    return shared


def _state_of(change: Change) -> State:
    state = change.before or change.after
    assert state
    return state


def _plan_at(route: Route, reader: Reader, changes: list[Change], machines: Machines) -> list[Step]:
    """Only `--force` takes the rest back without a machine, whose files then wait for a later undo."""
    try:
        return plan(reader, changes, machines.place(route))
    except Unreachable as failure:
        problem = f"{machine_of(route)} cannot be reached: {failure}"
        states = {state.location: state for state in map(_state_of, changes)}
        return [
            Step(path, "skipped", state, state, problem, can_be_forced=True, absent_machine=machine_of(route))
            for path, state in states.items()
        ]
