"""`audit rules`."""

import os
from typing import Annotated

import typer

from audit.app import rule_list
from audit.config.loading import ignored_keys
from audit.system.home import Home
from cli import opening, options
from cli.columns import Column
from cli.output import emit, say, warn
from storage.errors import JournalMissing
from storage.reads import verdicts

app = options.new_app()

Name = Annotated[str, typer.Argument(help="A group, or a rule's id.", show_default=False)]

_HELP = "List the rules with their state and hits, or switch one.\n\nExample: `audit rules enable backup-window`"
_COLUMNS = (
    Column(
        "rule",
        lambda row: f"  {row['name']}" if row["group"] else row["name"],
        style=lambda row: "" if row["group"] else "bold",
    ),
    Column("state", lambda row: row["state"], style=lambda row: "dim" if row["state"] == "off" else "green"),
    Column("hits", lambda row: f"{row['hits']:,}", is_number=True),
    Column("what", lambda row: row["summary"][:1].upper() + row["summary"][1:], overflow="cut"),
)


@app.callback(invoke_without_command=True, help=_HELP)
def rules(context: typer.Context, format: options.FormatOption = "table") -> None:
    if context.invoked_subcommand:
        return
    try:
        with opening.reading() as reader:
            hits = verdicts.hits(reader)
    except JournalMissing:
        hits = {}
    emit(rule_list.listing(opening.config(), os.getcwd(), hits), format, _COLUMNS)
    if ignored := ignored_keys(Home.locate()):
        warn(ignored)


@app.command()
def enable(name: Name) -> None:
    """Switch a group or a rule on, in config.toml."""
    _switch(name, on=True)
    say(f"{name} is on, from the next call.")


@app.command()
def disable(name: Name) -> None:
    """Switch a group or a rule off, in config.toml."""
    _switch(name, on=False)
    say(f"{name} is off, from the next call.")


def _switch(name: str, *, on: bool) -> None:
    from audit.app.switches import switch  # with the alerts

    switch(Home.locate(), name, on=on)
