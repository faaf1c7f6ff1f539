"""`audit log`."""

import sys
import time
from collections.abc import Iterator
from typing import Annotated

import typer

from cli import opening, options
from cli.calls import call_columns
from cli.output import emit, say
from storage.listing import Filters, latest
from storage.reader import Reader, Row

app = options.new_app()

_POLL_SECONDS = 0.25


@app.command(rich_help_panel="Look")
def log(
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, max=10**9, help="How many of the latest.")] = 50,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep showing calls as they start and end.")] = False,
    session: options.Session = None,
    tool: options.Tool = None,
    status: options.StatusOption = None,
    project: options.Project = None,
    host: options.Host = None,
    user: options.User = None,
    since: options.Since = None,
    until: options.Until = None,
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """List recent prompts and calls, one line each.

    Example: `audit log --status failed --since today`
    """
    if follow and format == "json":
        raise typer.BadParameter("an array that never ends is no JSON; use jsonl", param_hint="--format")
    zone = options.zone_of(tz)
    filters = options.filters_of(
        zone, session=session, tool=tool, status=status, project=project, host=host, user=user, since=since, until=until
    )
    with opening.reading() as reader:
        with reader.snapshot():
            rows, (seen, _) = latest(reader, filters, limit), reader.head()
        if not follow or format == "table":
            emit(rows, format, call_columns(zone))
        if not follow:
            if not rows and format == "table":
                say("No prompt or call matches." if filters != Filters() else "Nothing is recorded yet.")
        elif format == "table":
            from cli.table import print_table

            for changed in _changes(reader, filters, seen):
                print_table(changed, call_columns(zone), header=False)
        else:
            from itertools import chain

            emit(chain(rows, chain.from_iterable(_changes(reader, filters, seen))), format)


def _changes(reader: Reader, filters: Filters, seen: int) -> Iterator[list[Row]]:
    where, parameters = filters.where()
    sql = f"""SELECT * FROM protokoll WHERE {where} AND id IN (
        SELECT id FROM calls WHERE origin_seq > :seen
        UNION SELECT id FROM calls WHERE changed_seq > :seen AND changed_seq > origin_seq) ORDER BY timestamp, id"""
    while True:
        sys.stdout.flush()
        time.sleep(_POLL_SECONDS)
        with reader.snapshot():
            rows, (seen, _) = list(reader.rows(sql, parameters | {"seen": seen})), reader.head()
        yield rows
