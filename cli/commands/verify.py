"""`audit verify`."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from cli import opening, options
from cli.progress import progress
from cli.text import count
from storage.errors import Failure
from storage.event import Event
from storage.verify import verify as verify_journal

app = options.new_app()


@app.command()
def verify(
    server: Annotated[bool, typer.Option("--server", help="Also compare the journal with what it shipped.")] = False,
    all: Annotated[bool, typer.Option("--all", help="Check every machine's chain, on the server alone.")] = False,
    heads: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --all: keep the heads here, and check against them.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="With --server: record that the journal was replaced on purpose.")
    ] = False,
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """Check the hash chain and every stored content.

    Example: `audit verify --server --all --heads ~/audit-heads.json`
    """
    for option, is_wrong, needs in (
        ("--all", all and not server, "--server"),
        ("--heads", heads and not all, "--server --all"),
        ("--format", format != "table" and not all, "--server --all"),
        ("--accept", accept and (all or not server), "--server, without --all"),
    ):
        if is_wrong:
            raise typer.BadParameter(f"it goes with {needs}", param_hint=option)
    if not server:
        print(_verify_journal(lambda events, total: progress(events, "Verifying", total)))
        return
    from cli.proof import verify_fleet, verify_shipped  # with SQLAlchemy

    if all:
        verify_fleet(heads, options.zone_of(tz), format)
    else:
        verify_shipped(accept, lambda: _verify_journal(lambda events, _: events))


def _verify_journal(track: Callable[[Iterator[Event], int], Iterable[Event]]) -> str:
    with opening.reading() as reader:
        seq, hash_ = reader.head()
        if flaw := verify_journal(reader, lambda events: track(events, seq)):
            raise Failure(f"{flaw}; trust the journal only up to there, and compare it with a copy")
    return f"The journal is intact: {count(seq, 'event')}, ending in {hash_}."
