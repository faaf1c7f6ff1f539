"""`audit log`."""

import sys
import time
from collections.abc import Iterator
from heapq import merge
from itertools import chain
from operator import itemgetter
from shlex import quote
from typing import Annotated

import typer

from audit.app.listing import Listing
from audit.model.paths import lies_below
from cli import opening, options
from cli.calls import call_columns
from cli.filters import Selection, filtered
from cli.operations import as_listed
from cli.output import Format, emit, say
from cli.progress import spinner
from storage.reader import Row
from storage.reads.history import History

app = options.new_app()

_POLL_SECONDS, _SERVER_POLL_SECONDS = 0.25, 1
_NO_ROWS = "Hand-overs, undos or restores reached it too. The table lists them, and so does `audit query operations`."
_NOT_ON_THE_SERVER = "Hand-overs, undos and restores are listed only without --server, on the machine that ran them."


@app.command()
@filtered
def log(
    selection: Selection,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep showing calls as they start and end.")] = False,
    format: options.FormatOption = "table",
) -> None:
    """List recent prompts and calls, one line each, and among them your hand-overs, undos and restores.

    Example: `audit log --status failed --since today`
    """
    if follow and format == "json":
        raise typer.BadParameter("an array that never ends is no JSON; use jsonl", param_hint="--format")
    with opening.history(selection.server) as past:
        if follow:
            _follow(past, selection, format)
        with spinner("Reading"):
            rows = selection.listing.latest(past)
            operations = selection.listing.operations(past)
        if format == "table":
            rows = _merged(past, _for_reading(past, rows), operations, selection.listing.limit)
            notes = [] if rows else list(_why_none(past, selection.listing))
        else:
            notes = [_NO_ROWS] if operations and selection.listing.target else []
    emit(rows, format, call_columns(selection.zone, with_origin=selection.server))
    if selection.server and selection.listing.target:
        notes.append(_NOT_ON_THE_SERVER)
    for note in notes:
        say(note)


def _merged(past: History, rows: list[Row], operations: list[Row], limit: int) -> list[Row]:
    if not (operations and past.journal):
        return rows
    listed = [as_listed(past.journal, operation) for operation in reversed(operations)]
    return list(merge(rows, listed, key=itemgetter("timestamp")))[-limit:]


def _why_none(past: History, listing: Listing) -> Iterator[str]:
    yield "No prompt or call matches." if listing.is_narrowed else "Nothing is recorded yet."
    host, tool, project = listing.filters.host, listing.filters.tool, listing.filters.project
    if listing.filters.user and past.journal:
        yield "This is your own journal; --server has those of other users."
    if host:
        yield f"--host is where the assistant ran; for the commands that reached it, use --target {quote(host)}."
    if host or listing.target:
        yield "`audit report --by target` lists the hosts that were reached."
    if tool or project:
        yield from _near_misses(past.tools_and_projects(), tool, project)


def _near_misses(known: list[Row], tool: str | None, project: str | None) -> Iterator[str]:
    tools, projects = ({row[name] for row in known if row[name]} for name in ("tool_name", "project"))
    if tool and tool not in tools:
        yield from (f"Did you mean --tool {quote(name)}?" for name in sorted(tools) if name.lower() == tool.lower())
    if project and project not in projects:
        above = sorted(folder for folder in projects if lies_below(project, folder))
        yield from (f"No session started there; did you mean --project {quote(folder)}?" for folder in above[-1:])


def _for_reading(past: History, rows: list[Row]) -> list[Row]:
    return opening.masking().rows(past.with_verdicts(rows))


def _follow(past: History, selection: Selection, format: Format) -> None:
    news = _paced(selection.listing.news(past), _SERVER_POLL_SECONDS if selection.server else _POLL_SECONDS)
    batches = filter(None, chain([selection.listing.latest(past)], news))
    if format != "table":
        emit(chain.from_iterable(batches), format)
    from cli.table import print_table

    for number, rows in enumerate(batches):
        columns = call_columns(selection.zone, with_origin=selection.server)
        print_table(_for_reading(past, rows), columns, header=not number)


def _paced(news: Iterator[list[Row]], seconds: float) -> Iterator[list[Row]]:
    while True:
        sys.stdout.flush()
        time.sleep(seconds)
        yield next(news)
