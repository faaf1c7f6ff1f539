"""`audit server`."""

from datetime import timedelta, tzinfo
from operator import itemgetter
from typing import Annotated

import typer

from audit.app import server as fleet
from audit.app import server_status
from audit.system import machine
from audit.system.home import Home
from audit.system.times import parse_span
from cli import opening, options
from cli.calls import call_columns
from cli.columns import Column
from cli.output import emit, say
from cli.progress import progress_bar, spinner
from cli.text import count, local_time, printable
from storage.errors import Failure
from storage.reader import Row

app = options.new_app(help="Set up the server, see who ships to it, and get a lost journal back.")

_JOURNAL_HELP = "The journal's id in `audit server status`, or the start of that."
_STATE_STYLES = {
    "ok": "green",
    **dict.fromkeys(("unfinished", "not heard from", "observing"), "yellow"),
    **dict.fromkeys(("replaced", "revoked", "retired"), "dim"),
}
_ALARMS = {
    "no hooks": "the hooks of {who} are gone: run `audit doctor` there, or revoke a machine that is out of use",
    "missed calls": "calls of {who} have run without hooks in the last {span}: `audit server missed` lists them",
    "stale": "nothing has come from {who} for over {span}: run `audit doctor` there, or `audit server retire`",
    "bad policy": "the policy of {who} is missing or has a mistake: run `audit doctor` there",
    "alerts wait": "a receiver does not take the alerts of {who}: run `audit doctor` there as root",
}


@app.callback()
def server_commands() -> None:
    pass


@app.command()
def upgrade(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print every change, and make none.")] = False,
    recount: Annotated[
        bool, typer.Option("--recount", help="Renew the sums for reports, after rows were changed by hand.")
    ] = False,
) -> None:
    """Create or migrate the server's tables, and adopt those of the old scripts."""
    if dry_run:
        address, statements = fleet.plan_upgrade(Home.locate())
        for statement in statements:
            print(f"{printable(statement, keep_lines=True)};")
    else:
        with progress_bar("Summing up") as advance:
            address, statements = fleet.upgrade(Home.locate(), advance, recount=recount)
    done = f"{count(len(statements), 'statement')} {'would bring' if dry_run else 'brought'} {address}"
    say(f"{done} up to date." if statements else f"{address} is up to date.")


@app.command()
def enroll(
    name: Annotated[str, typer.Argument(help="The machine's name, best its host name.", show_default=False)],
    revoke: Annotated[bool, typer.Option("--revoke", help="End its account. What it has shipped stays.")] = False,
    journal: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Also give it this journal, which is on the server already.")
    ] = None,
) -> None:
    """Create an account with which one machine can only add to its own rows, and print its URL.

    Example: `audit server enroll web1`
    """
    if revoke:
        fleet.revoke(Home.locate(), name)
        say(f"{name} can no longer reach the server. What it has shipped stays.")
        return
    with progress_bar("Summing up") as advance:
        address = fleet.enroll(Home.locate(), name, journal or [], advance)
    print(address.url(with_password=True), flush=True)
    say(f"On {name}, set AUDIT_SERVER_URL to this in {machine.ENV_FILE}. It is not shown again.")


@app.command()
def status(
    stale: Annotated[str, typer.Option(metavar="SPAN", help="Fail if a journal has been silent this long.")] = "7d",
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """List every journal with its last sync, its state and what is switched off."""
    zone = options.zone_of(tz)
    with spinner("Asking"):
        rows, unheard = server_status.status(Home.locate(), _span_of(stale, "--stale"))
    emit(rows, format, _status_columns(rows, zone))
    if not rows:
        say("No journal has been shipped to this server yet.")
    if unheard:
        say(f"Enrolled, and not heard from yet: {', '.join(unheard)}.")
    if waiting := sum(row["waiting_erasures"] for row in rows):
        say(f"Waiting for `audit prune --server`: {count(waiting, 'erasure')}.")
    alarms = [
        alarm.format(who=", ".join(named), span=stale)
        for state, alarm in _ALARMS.items()
        if (named := [f"{row['user']}@{row['host']}" for row in rows if row["state"] == state])
    ]
    if alarms:
        raise Failure("; ".join(alarms))


@app.command()
def retire(journal: Annotated[str, typer.Argument(help=_JOURNAL_HELP, show_default=False)]) -> None:
    """Expect nothing more of one journal, such as a deleted account's. What it has shipped stays."""
    stream = server_status.retire(Home.locate(), journal)
    say(f"The journal of {stream.user}@{stream.host} is retired, unless it ships another event.")


@app.command()
def missed(
    journal: Annotated[str | None, typer.Option(metavar="ID", help=_JOURNAL_HELP)] = None,
    within: Annotated[str, typer.Option(metavar="SPAN", help="As --stale of `audit server status`.")] = "7d",
    accept: Annotated[bool, typer.Option("--accept", help="Stop `status` from failing for these.")] = False,
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """List the calls that have run without hooks, and accept them."""
    zone = options.zone_of(tz)
    calls, rows = server_status.missed(Home.locate(), _span_of(within, "--within"), journal, accept=accept)
    emit(opening.masking().rows(rows), format, call_columns(zone, with_origin=True))
    if calls > len(rows):
        say(f"And {calls - len(rows):,} more, which `audit log --server` shows among the others.")
    if not calls:
        say("No missed call is waiting to be accepted.")
    elif accept:
        say(f"Accepted {count(calls, 'call')}.")
    else:
        say("Once you know why, run this with --accept and the administrator's account.")


@app.command()
def restore(
    journal: Annotated[str | None, typer.Option(metavar="ID", help=_JOURNAL_HELP)] = None,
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


def _status_columns(rows: list[Row], zone: tzinfo | None) -> list[Column]:
    columns = [
        *(Column(name, itemgetter(name)) for name in ("journal", "host", "user")),
        Column("events", lambda row: f"{row['events']:,}", is_number=True),
        Column("last sync", lambda row: local_time(row["last_sync"], zone)),
        Column("state", itemgetter("state"), style=lambda row: _STATE_STYLES.get(row["state"], "red")),
        Column("switched off", lambda row: ", ".join(row["off"]), overflow="wrap"),
    ]
    if any(row["machine"] for row in rows):
        columns.insert(1, Column("machine", lambda row: row["machine"] or ""))
    if any(row["waiting_erasures"] for row in rows):
        columns.append(Column("erasures", lambda row: row["waiting_erasures"] or "", is_number=True))
    return columns


def _span_of(text: str, option: str) -> timedelta:
    if (span := parse_span(text)) is None:
        raise typer.BadParameter(f"{text!r} is no span; write one like 7d, 12h or 30m", param_hint=option)
    return span
