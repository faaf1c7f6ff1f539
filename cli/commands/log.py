"""`audit log`."""

import sys
import time
from collections.abc import Iterator
from itertools import chain
from typing import Annotated

import typer

from cli import opening, options
from cli.calls import call_columns
from cli.filters import Selection, filtered
from cli.output import Format, emit, say
from cli.progress import spinner
from storage.reader import Row
from storage.reads.history import History

app = options.new_app()

_POLL_SECONDS, _SERVER_POLL_SECONDS = 0.25, 1


@app.command(rich_help_panel="Look")
@filtered
def log(
    selection: Selection,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep showing calls as they start and end.")] = False,
    format: options.FormatOption = "table",
) -> None:
    """List recent prompts and calls, one line each.

    Example: `audit log --status failed --since today`
    """
    if follow and format == "json":
        raise typer.BadParameter("an array that never ends is no JSON; use jsonl", param_hint="--format")
    with opening.history(selection.server) as past:
        if follow:
            _follow(past, selection, format)
        with spinner("Reading"):
            rows = selection.listing.latest(past)
        rows = _for_reading(past, rows) if format == "table" else rows
    emit(rows, format, call_columns(selection.zone, with_origin=selection.server))
    if not rows and format == "table":
        say("No prompt or call matches." if selection.listing.is_narrowed else "Nothing is recorded yet.")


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
