"""`audit prune`."""

from contextlib import closing
from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from audit.app.opening import server as open_server
from audit.app.prune import Pruning, own_server
from audit.system.home import Home
from cli import opening, options
from cli.asking import require_consent_to_erase
from cli.calls import call_columns
from cli.files import size
from cli.output import emit
from cli.progress import progress, progress_bar, spinner
from cli.text import count, local_time, printable
from storage.clock import microseconds, timestamp
from storage.reader import Reader

if TYPE_CHECKING:
    from audit.app.server_prune import Asked

app = options.new_app()


@app.command()
def prune(
    before: Annotated[str | None, typer.Option(metavar="TIME", help="A date (2027-01-12) or an age (90d).")] = None,
    server: Annotated[
        bool, typer.Option("--server", help="On the server, where it also carries out the machines' erasures.")
    ] = False,
    refuse: Annotated[
        list[str] | None, typer.Option(metavar="ERASURE", help="With --server: turn this one down, and erase nothing.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    tz: options.ZoneOption = None,
) -> None:
    """Erase old payloads and file contents from the journal, or from the server. Statistics stay.

    Example: `audit prune --before 90d`
    """
    home, zone = Home.locate(), options.zone_of(tz)
    moment = options.time_of(before, "--before", zone)
    before_us = microseconds(moment) if moment else 0
    when = local_time(timestamp(before_us), zone)
    if refuse and (before or not server):
        raise typer.BadParameter("it goes with --server, and without --before", param_hint="--refuse")
    if refuse:
        _refuse(home, refuse)
    elif server:
        _prune_server(home, before_us, when, zone, yes)
    elif before is None:
        raise typer.BadParameter("give a time, as in --before 90d", param_hint="--before")
    else:
        _prune_journal(home, before_us, when, yes)


def _refuse(home: Home, names: list[str]) -> None:
    from audit.app.server_prune import refuse  # with SQLAlchemy

    with open_server(home, "write") as server:
        refuse(server, names)
    print(f"Refused {count(len(set(names)), 'erasure')}. `audit prune --server` carries out the others.")


def _show_asked(asked: "list[Asked]", zone: tzinfo | None) -> None:
    for request, rows in asked:
        who, when = f"{request.stream.user} on {request.stream.machine}", local_time(timestamp(request.time_us), zone)
        what = "one secret" if all(each.why == "secret" for each in request.erasures) else "all text"
        where = count(len(rows), "row") if rows else "events or file versions"
        print(printable(f"Erasure {request.name}: {who} asked at {when} to erase {what} from {where}."))
        if rows:
            emit(opening.masking().rows(rows), "table", call_columns(zone))
        print()
    if asked:
        print("To keep one, answer no and run `audit prune --server --refuse ERASURE`.")


def _prune_server(home: Home, before_us: int, when: str, zone: tzinfo | None, yes: bool) -> None:
    from audit.app.server_prune import ServerPruning  # with SQLAlchemy

    timezone = opening.config().server.timezone
    with open_server(home, "write") as server, progress_bar("Looking") as advance:
        pruning = ServerPruning(server, before_us, timezone, advance)
    if not (pruning.journals or pruning.old_rows):
        print(f"There is nothing to erase on {server.address}.")
        return
    _show_asked(pruning.asked, zone)
    if pruning.old or pruning.old_rows:
        print(f"From before {when}, these will go:")
    for stream, contents in pruning.old.items():
        print(printable(f"  {stream.user}@{stream.host}: {contents:,} of its texts and file contents"))
    if pruning.old_rows:
        print(f"  the texts of {count(pruning.old_rows, 'row')} of the old scripts")
    require_consent_to_erase("Erase them from the server?", yes)
    with open_server(home, "write") as server, progress_bar("Erasing") as advance:
        pruning.run(server, advance)
    print("Erased. The server's binary log and backups keep their copies until they expire.")


def _prune_journal(home: Home, before_us: int, when: str, yes: bool) -> None:
    with opening.writing() as journal, closing(Reader.open(home.journal)) as reader:
        with own_server(home) as server, spinner("Looking for old contents"):
            pruning = Pruning(reader, before_us, server)
        address, texts, files = pruning.address, pruning.texts, pruning.files
        if pruning.unshipped:
            print(f"Kept, because the server does not have them: {count(pruning.unshipped, 'content')}.")
        if not texts + files:
            print(f"There is nothing to erase from before {when}.")
            return
        going = f"{count(texts, 'text')} and {count(files, 'file content')}"
        print(f"From before {when}, {going} will go ({size(pruning.bytes)}).")
        print(f"They stay on {address}." if address else "No server is configured, so there is no other copy.")
        require_consent_to_erase("Erase them from the journal?", yes)
        pruning.run(journal, lambda digests: progress(digests, "Erasing", texts + files))
    print(f"Erased. The journal takes {size(home.journal.stat().st_size)} now.")
