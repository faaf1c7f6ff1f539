"""The options with which `log` and `search` select rows."""

from collections.abc import Callable
from datetime import tzinfo
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, Literal, NamedTuple

import typer

from audit.app.listing import Listing
from cli import options


def _filter(metavar: str | None, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Filters")


Target = Annotated[str | None, _filter("GLOB", "Only commands that reach this host or guest.")]
Rule = Annotated[str | None, _filter("ID", "Only where this rule spoke.")]
Decision = Literal["deny", "ask", "warn", "rewrite"]
Verdict = Annotated[Decision | None, _filter(None, "Only where a rule said this.")]
Model = Annotated[str | None, _filter("NAME", "Only sessions that used this model.")]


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
    rule: Rule = None,
    verdict: Verdict = None,
    model: Model = None,
    tz: options.ZoneOption = None,
    server: options.ServerFlag = False,
) -> Selection:
    zone = options.zone_of(tz)
    who = {"session": session, "host": host, "user": user, "assistant": assistant}
    filters = options.filters_of(zone, tool=tool, status=status, project=project, since=since, until=until, **who)
    target = target and target.rpartition("@")[2]  # targets are recorded without their user
    return Selection(Listing(filters, limit, target, rule, verdict, model), zone, server)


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
