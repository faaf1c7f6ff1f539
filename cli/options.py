"""Options that several commands share."""

import os
from datetime import datetime, tzinfo
from typing import Annotated

import typer

from audit.system.times import parse_time, zone_named
from cli.output import Format
from storage.call_facts import Status
from storage.errors import Failure
from storage.filters import Filters

_FILTERS = "Filters"
_TIME_FORMS = "a date (2027-01-12), a time (14:30), both, `today`, `yesterday` or a span (7d, 3h)"


class BadValue(typer.BadParameter, Failure):
    """Of an option, or of the parameter of a page that has its name."""


def _known_assistant(name: str | None) -> str | None:
    if name is None:
        return None
    from audit.assistants.registry import ASSISTANTS

    if name.lower() not in ASSISTANTS:
        raise typer.BadParameter(f"{name!r} is no assistant; write one of {', '.join(ASSISTANTS)}")
    return name.lower()


FormatOption = Annotated[Format, typer.Option("--format", help="The form of the output.")]
ZoneOption = Annotated[str | None, typer.Option("--tz", metavar="ZONE", help="A time zone other than the local one.")]
ServerFlag = Annotated[bool, typer.Option("--server", help="Read the server, and so every machine.")]
Session = Annotated[
    str | None,
    typer.Option(metavar="ID", help="Only this session; the start of its id will do.", rich_help_panel=_FILTERS),
]
Tool = Annotated[str | None, typer.Option(metavar="NAME", help="Only this tool.", rich_help_panel=_FILTERS)]
StatusOption = Annotated[Status | None, typer.Option(help="Only this status.", rich_help_panel=_FILTERS)]
Project = Annotated[
    str | None, typer.Option(metavar="DIR", help="Only sessions started here.", rich_help_panel=_FILTERS)
]
Host = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only assistants that ran on this machine.", rich_help_panel=_FILTERS)
]
User = Annotated[str | None, typer.Option(metavar="NAME", help="Only this login.", rich_help_panel=_FILTERS)]
AssistantOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only this assistant.", callback=_known_assistant, rich_help_panel=_FILTERS),
]
Assistants = Annotated[
    list[str] | None,
    typer.Option(
        "--assistant",
        metavar="NAME",
        help="Only this assistant, such as `codex`. It can be repeated.",
        callback=lambda names: [_known_assistant(name) for name in names or ()],
    ),
]
Since = Annotated[str | None, typer.Option(metavar="TIME", help=f"From {_TIME_FORMS}.", rich_help_panel=_FILTERS)]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="Up to a time, or through a day.", rich_help_panel=_FILTERS)
]


def new_app(*, help: str | None = None) -> typer.Typer:
    """With `help`, for a command that has subcommands."""
    app = typer.Typer(add_completion=False, no_args_is_help=bool(help), rich_markup_mode="markdown")
    app.info.help = help or app.info.help  # an explicit None would hide the callback's docstring
    return app


def is_row_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 18


def folder_of(path: str, start: str = ".") -> str:
    return os.path.abspath(os.path.join(start, os.path.expanduser(path)))


def zone_of(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    if zone := zone_named(name):
        return zone
    raise BadValue(f"{name!r} is no time zone; write one like Europe/Berlin", param_hint="--tz")


def time_of(text: str | None, option: str, zone: tzinfo | None = None) -> datetime | None:
    try:
        return None if text is None else parse_time(text, zone, end_of_day=option == "--until")
    except (ValueError, OverflowError):
        raise BadValue(f"{text!r} is no time; write {_TIME_FORMS}", param_hint=option) from None


def filters_of(
    zone: tzinfo | None, *, since: str | None, until: str | None, project: str | None, **names: str | None
) -> Filters:
    return Filters(
        since=time_of(since, "--since", zone),
        until=time_of(until, "--until", zone),
        project=project and folder_of(project),
        sessions=None,
        **names,
    )
