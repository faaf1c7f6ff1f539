"""`audit replay`."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import astuple

from audit.app.opening import configuration
from audit.app.replay import replay as judge_again
from audit.system.home import Home
from cli import opening, options
from cli.columns import Column
from cli.explanation import STYLES
from cli.output import emit, say, warn
from cli.progress import progress
from cli.text import count, local_time
from storage.reads import calls

app = options.new_app()

_NAMES = ("id", "timestamp", "command", "was", "now", "rule")
_COLUMNS = (
    Column("id", lambda row: row["id"], is_number=True),
    Column("time", lambda row: local_time(row["timestamp"])),
    Column("was", lambda row: row["was"], style=lambda row: STYLES.get(row["was"], "")),
    Column("now", lambda row: row["now"], style=lambda row: STYLES.get(row["now"], "")),
    Column("rule", lambda row: row["rule"]),
    Column("command", lambda row: row["command"], overflow="cut"),
)


@app.command()
def replay(
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Try this file in place of config.toml."),
    ] = None,
    format: options.FormatOption = "table",
) -> None:
    """Judge every recorded shell command again, and list those whose verdict would change.

    Example: `audit replay --config new-rules.toml`
    """
    home = Home.locate()
    with opening.reading() as reader:
        last_id = calls.last_id(reader)
    commands, rows, cut, notices = astuple(judge_again(home, configuration(home, config), last_id, progress))
    emit(rows, format, _COLUMNS, _NAMES)
    for notice in notices:
        warn(notice)
    if cut:
        warn(f"left out {count(len(cut), 'command')} too long to be recorded in full; the first has id {cut[0]}")
    say(f"{len(rows):,} of {count(commands - len(cut), 'recorded command')} would get another verdict.")
