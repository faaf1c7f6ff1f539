"""`audit server`."""

from operator import itemgetter
from typing import Annotated

import typer

from audit.app import server as fleet
from audit.app.opening import server as open_server
from audit.system.home import Home
from audit.system.times import parse_span
from cli import options
from cli.columns import Column
from cli.output import emit, say
from cli.progress import progress_bar
from cli.text import count, local_time, printable
from storage.errors import Failure
from storage.server import schema

app = options.new_app(help="Set up the server, see who ships to it, and get a lost journal back.")

_STATE_STYLES = {"ok": "green", "stale": "red", "refused": "red", "unfinished": "yellow", "replaced": "dim"}


@app.callback(rich_help_panel="Server")
def server_commands() -> None:
    pass


@app.command()
def upgrade(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print every change, and make none.")] = False,
) -> None:
    """Create or migrate the server's tables, and adopt those of the old scripts."""
    with open_server(Home.locate(), "read" if dry_run else "write") as server:
        statements = schema.plan(server) if dry_run else schema.upgrade(server)
    if dry_run:
        for statement in statements:
            print(f"{printable(statement, keep_lines=True)};")
    done = f"{count(len(statements), 'statement')} {'would bring' if dry_run else 'brought'} {server.address}"
    say(f"{done} up to date." if statements else f"{server.address} is up to date.")


@app.command()
def status(
    stale: Annotated[str, typer.Option(metavar="SPAN", help="Fail if a journal has been silent this long.")] = "7d",
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """List every journal with its host, user and last sync."""
    zone, span = options.zone_of(tz), parse_span(stale.strip().lower())
    if span is None:
        raise typer.BadParameter(f"{stale!r} is no span; write one like 7d, 12h or 30m", param_hint="--stale")
    rows = fleet.status(Home.locate(), span)
    columns = [
        *(Column(name, itemgetter(name)) for name in ("journal", "host", "user")),
        Column("events", lambda row: f"{row['events']:,}", is_number=True),
        Column("last sync", lambda row: local_time(row["last_sync"], zone)),
        Column("state", itemgetter("state"), style=lambda row: _STATE_STYLES[row["state"]]),
    ]
    emit(rows, format, columns)
    if not rows:
        say("No journal has been shipped to this server yet.")
    if silent := [f"{row['user']}@{row['host']}" for row in rows if row["state"] == "stale"]:
        raise Failure(f"nothing has come from {', '.join(silent)} for over {stale}; run `audit doctor` there")


@app.command()
def restore(
    journal: Annotated[
        str | None, typer.Option(metavar="ID", help="Its id in `audit server status`, or the start of that.")
    ] = None,
) -> None:
    """Rebuild a lost journal from the server, into an empty AUDIT_HOME."""
    home = Home.locate()
    with progress_bar("Restoring") as advance:
        stream, restored = fleet.restore(home, journal, advance)
    print(printable(f"Restored {count(restored.events, 'event')} of {stream.user}@{stream.host} to {home.journal}."))
    if restored.withheld:
        print(f"The server never had, or has forgotten, {count(restored.withheld, 'content')}.")
    if restored.flaw or restored.lost:
        damage = restored.flaw or f"{count(restored.lost, 'content')} had been changed or deleted"
        raise Failure(f"that is not all: on the server, {damage}; look for the rest in its backup")
    print("Next: `audit install`, to go on recording in it.")
