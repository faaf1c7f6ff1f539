"""The options with which `log` and `search` select rows."""

from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, NamedTuple

import typer

from cli import options
from storage import listing
from storage.listing import ANY_ROW, Condition, Filters
from storage.reader import Row, Source

Target = Annotated[
    str | None, typer.Option(metavar="HOST", help="Only commands that reach this host.", rich_help_panel="Filters")
]


class Selection(NamedTuple):
    filters: Filters
    target: str | None
    limit: int
    zone: tzinfo | None
    server: bool

    @property
    def is_narrowed(self) -> bool:
        return bool(self.target) or self.filters != Filters()

    def latest(
        self, source: Source, *, where: Condition = ANY_ROW, keep: Callable[[Row], bool] | None = None
    ) -> list[Row]:
        """Oldest first."""

        def is_kept(row: Row) -> bool:
            return self._reaches_target(row) and (not keep or keep(row))

        where = listing.both(self._target_candidates(), where)
        check = is_kept if keep or self.target else None
        return listing.latest(source, self.filters, self.limit, where=where, keep=check)

    def news(self, source: Source) -> Iterator[list[Row]]:
        """Each item is what has come or changed since the one before, or since this call."""
        follower = listing.Follower(source, listing.both(self.filters.where(), self._target_candidates()))
        return iter(lambda: list(filter(self._reaches_target, follower.news())), None)

    def _target_candidates(self) -> Condition:
        if not self.target:
            return ANY_ROW
        from audit.targets import candidates

        return candidates(self.target)

    def _reaches_target(self, row: Row) -> bool:
        if not self.target:
            return True
        from audit.targets import reaches

        return reaches(row, self.target)


def _selection(
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, max=10**9, help="How many of the latest.")] = 50,
    session: options.Session = None,
    tool: options.Tool = None,
    status: options.StatusOption = None,
    project: options.Project = None,
    host: options.Host = None,
    user: options.User = None,
    since: options.Since = None,
    until: options.Until = None,
    target: Target = None,
    tz: options.ZoneOption = None,
    server: options.ServerFlag = False,
) -> Selection:
    zone = options.zone_of(tz)
    filters = options.filters_of(
        zone, session=session, tool=tool, status=status, project=project, host=host, user=user, since=since, until=until
    )
    return Selection(filters, target, limit, zone, server)


def filtered(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options above, and hands it their values as its parameter `selection`."""
    shared, own = signature(_selection).parameters, signature(command).parameters

    @wraps(command)
    def with_options(**given: Any) -> None:
        selection = _selection(**{name: given.pop(name) for name in shared})
        command(selection=selection, **given)

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*own.values(), *shared.values())]
    parameters = [each for each in parameters if each.name != "selection"]
    with_options.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
