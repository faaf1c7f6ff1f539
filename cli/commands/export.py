"""`audit export`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from audit.app.feed import Cursor, feed
from audit.system.home import Home
from cli import options
from cli.columns import Column
from cli.output import emit
from cli.progress import spinner
from storage.clock import microseconds

app = options.new_app()

_COLUMNS = [
    Column("seq", lambda event: event["seq"], is_number=True),
    Column("time", lambda event: event["time"]),
    Column("type", lambda event: event["type"]),
    Column("payload", lambda event: event["payload"], overflow="cut"),
]


@app.command()
def export(
    since: options.Since = None,
    server: options.ServerFlag = False,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep running, and print events as they come.")
    ] = False,
    cursor: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on where the last run with this file stopped.")
    ] = None,
    format: options.FormatOption = "jsonl",
) -> None:
    """Print every event as a line of JSON, oldest first.

    Example: `audit export --follow --cursor ~/audit.cursor >> events.jsonl`
    """
    if (follow or cursor) and format in ("table", "json"):
        raise typer.BadParameter("a feed is written line by line; use jsonl or csv", param_hint="--format")
    moment = options.time_of(since, "--since")
    since_us = microseconds(moment) if moment else -(2**63)
    rows = feed(
        Home.locate(), Cursor(cursor), since_us=since_us, from_server=server, follow=follow, flush=sys.stdout.flush
    )
    if format == "table":
        with spinner("Reading"):
            rows = iter(list(rows))
    with nullcontext() if follow or sys.stdout.isatty() else spinner("Exporting"):
        emit(rows, format, _COLUMNS)
