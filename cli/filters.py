"""The options with which `log` and `search` select rows."""

from collections.abc import Callable
from datetime import tzinfo
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, NamedTuple

import typer

from audit.app.looking import Listing
from cli import options

Target = Annotated[
    str | None, typer.Option(metavar="HOST", help="Only commands that reach this host.", rich_help_panel="Filters")
]


class Selection(NamedTuple):
    listing: Listing
    zone: tzinfo | None
    server: bool


def _selection(
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, max=10**9, help="How many of the latest.")] = 50,
    session: options.Session = None,
    tool: options.Tool = None,
    status: options.StatusOption = None,
    project: options.Project = None,
    host: options.Host = None,
    user: options.User = None,
    assistant: options.AssistantOption = None,
    since: options.Since = None,
    until: options.Until = None,
    target: Target = None,
    tz: options.ZoneOption = None,
    server: options.ServerFlag = False,
) -> Selection:
    zone = options.zone_of(tz)
    who = {"session": session, "host": host, "user": user, "assistant": assistant}
    filters = options.filters_of(zone, tool=tool, status=status, project=project, since=since, until=until, **who)
    return Selection(Listing(filters, target, limit), zone, server)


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
