"""A `for` over a glob on another machine goes over the names that it matches there."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from audit.files.names import matches, matches_here
from audit.files.remote.hops import NoRoute
from audit.files.remote.machines import Machines
from audit.files.remote.routes import route_to
from audit.files.remote.targets import Change
from audit.model.command import Glob, Reading, Whereabouts
from audit.rules.context import Context
from storage.route import Route


def with_loops_unrolled(context: Context, changes: Mapping[Route, Sequence[Change]], machines: Machines) -> Reading:
    def match(word: Glob, cwd: str, where: Whereabouts) -> Sequence[str]:
        with suppress(NoRoute):
            route = route_to(where)
            for change in (each for way in changes if route and way[: len(route)] == route for each in changes[way]):
                if change.machine == where.machine:
                    place = machines.at(change.route)
                    return matches(change.anchored(word, place), change.anchored(cwd, place), place) or [word]
        return matches_here(word, cwd, where)

    if changes and context.reading.has_open_loops:
        return context.read_again(match=match)
    return context.reading
