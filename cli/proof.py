"""What `audit verify --server` shows."""

from collections.abc import Callable
from datetime import tzinfo
from functools import partial
from pathlib import Path

from audit.app import server_proof
from audit.system.home import Home
from cli.columns import Column
from cli.output import Format, emit, say
from cli.progress import progress, progress_bar, spinner
from cli.text import count, local_time, printable
from storage.beside import Helper, beside
from storage.errors import Failure
from storage.reader import Row
from storage.server import proof
from storage.server.connection import Server
from storage.server.proof import Finding
from storage.server.streams import Family, Stream

_TAMPERED = "find out who can write to the server, and compare it with its backup"
_RESULT_STYLES = {"intact": "green", "flawed": "red"}


def verify_shipped(accept: bool, verify_journal: Callable[[], str]) -> None:
    """The journal is checked meanwhile, and what is wrong with it goes before all else."""
    with beside(lambda _: verify_journal()) as journals_own:
        try:
            at, findings, flaws, losses, waiting = server_proof.verify_shipped(Home.locate(), _examine)
        except Exception:
            print(_awaited(journals_own))
            raise
        print(_awaited(journals_own))
    if losses and accept:
        server_proof.accept_losses(Home.locate(), losses)
        print(f"Recorded that the journal has left {', '.join(stream.name for stream in losses)}.")
    elif losses:
        remedy = "if you restored or replaced it yourself, record that with `audit verify --server --accept`"
        raise Failure(f"{'; '.join(losses.values())}; {remedy}")
    _fail_on(flaws, findings)
    if not at.stream:
        raise Failure("the server holds nothing of this journal; run `audit sync`")
    rows = sum(finding.rows for finding in findings)
    print(f"The server agrees: {count(at.seq, 'event')} and {count(rows, 'row')}.")
    if at.stream.parent_id:
        print(f"From event {at.stream.first_seq:,} on, this journal is the branch {at.stream.name}.")
    if waiting:
        print(f"Not shipped yet, and so not covered: {count(waiting, 'event')}.")


def verify_fleet(heads_file: Path | None, zone: tzinfo | None, format: Format) -> None:
    findings, erasures, flaws, unchained = server_proof.verify_fleet(
        Home.locate(), heads_file, _examine, partial(progress, description="Verifying the sums")
    )
    emit(map(_row, findings, erasures), format, _COLUMNS)
    if format == "table" and any(erasures):
        print("\nErasures")
        listed = (
            each | {"journal": f"{finding.stream.user}@{finding.stream.host}"}
            for finding, some in zip(findings, erasures, strict=True)
            for each in some
        )
        emit(sorted(listed, key=lambda row: row["time"]), format, _erasure_columns(zone))
    for finding in findings:
        if finding.stream.parent_id:
            how = "the journal was copied, restored from a backup or rewritten, and the server keeps both"
            say(f"{_called(finding.stream)} branches off at event {finding.stream.first_seq:,}: {how}.")
    if unchained:
        say(f"In no chain, as the old scripts write them, and so not covered: {count(unchained, 'row')}.")
    if not findings:
        say("No journal has been shipped to this server yet.")
    _fail_on([f"{_called(each.stream)}: {flaw}" for each in findings for flaw in each.flaws] + flaws, findings)


def _awaited(verdict: Helper[str]) -> str:
    with spinner("Verifying the journal"):
        return verdict.result()


def _examine(server: Server, family: Family, stream: Stream) -> Finding:
    with progress_bar(f"Verifying {stream.name[:8]}") as advance:
        finding = proof.examine(server, family, stream, advance)
    if not stream.is_finished:
        rest = f"{finding.unproved:,} of its rows and contents cannot be proved until it is"
        say(f"audit: the sync of {_called(stream)} is not finished; {rest}")
    return finding


def _fail_on(flaws: list[str], findings: list[Finding]) -> None:
    if len(flaws) > 1:
        say("\n".join(map(printable, flaws)))
        raise Failure(f"the server has {len(flaws):,} flaws; {_TAMPERED}")
    if flaws:
        raise Failure(f"on the server, {flaws[0]}; {_TAMPERED}")
    if incomplete := next((each for each in findings if each.refused), None):
        which = f"event {incomplete.refused[0]} of {_called(incomplete.stream)}"
        raise Failure(f"the server has refused {which}, so the proof is not complete; `audit sync` there says why")


def _called(stream: Stream) -> str:
    return f"{stream.name} ({stream.user}@{stream.host})"


def _row(finding: Finding, erasures: list[Row]) -> Row:
    stream = finding.stream
    results = {"flawed": finding.flaws, "refused": finding.refused, "unfinished": not stream.is_finished}
    return {
        "journal": stream.name,
        "host": stream.host,
        "user": stream.user,
        "events": stream.seq,
        "rows": finding.rows,
        "head": stream.hash,
        "result": next((name for name, holds in results.items() if holds), "intact"),
        "flaws": finding.flaws,
        "erasures": erasures,
    }


_COLUMNS = [
    Column("journal", lambda row: row["journal"]),
    Column("by", lambda row: f"{row['user']}@{row['host']}", overflow="cut"),
    Column("events", lambda row: f"{row['events']:,}", is_number=True),
    Column("rows", lambda row: f"{row['rows']:,}", is_number=True),
    Column("result", lambda row: row["result"], style=lambda row: _RESULT_STYLES.get(row["result"], "yellow")),
]


def _erasure_columns(zone: tzinfo | None) -> list[Column]:
    def what(row: Row) -> str:
        if row["command"] == "secret":
            return "one secret, from texts and from the contents of files"
        if row["command"] == "forget":
            return f"row {row['row'] or '(not shipped)'}, which is row {row['journal_row']} in its journal"
        if row["command"] == "prune --server":
            return f"before {local_time(row['before'], zone)}, on the server"
        return f"before {local_time(row['before'], zone)}, in its journal" if row["before"] else "withheld or lost"

    return [
        Column("time", lambda row: local_time(row["time"], zone)),
        Column("by", lambda row: f"{row['user']}@{row['host']}", overflow="cut"),
        Column("journal of", lambda row: row["journal"], overflow="cut"),
        Column("command", lambda row: row["command"]),
        Column("contents", lambda row: f"{row['contents']:,}" if row["contents"] is not None else "", is_number=True),
        Column("what", what, overflow="wrap"),
    ]
