"""Proof that the server holds what was shipped, and that a journal still holds what it shipped."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice, pairwise
from pathlib import Path

import msgspec
from msgspec import Struct, field

from storage.clock import timestamp
from storage.disk import rewrite
from storage.erasure_facts import erasures_in
from storage.errors import Failure
from storage.event import ERASURE, Event, NewEvent
from storage.progress import Advance, shares
from storage.reader import Reader, Row
from storage.reads.files import is_secret
from storage.server import pruning, replay, schema, streams
from storage.server.connection import Server
from storage.server.fleet import Views
from storage.server.row_check import RowCheck
from storage.server.shipped import SHIPPED
from storage.server.streams import Family, Position, Stream
from storage.server.sums import keeping, older_targets
from storage.verify import Chain

ACCEPTED = "LossAccepted"

_MAX_FLAWS = 20  # of one table of one stream
_ERASURES = f"SELECT * FROM events WHERE type = '{ERASURE}' ORDER BY seq"
_UNKNOWN_STREAMS = """SELECT stream_id FROM (SELECT DISTINCT stream_id FROM {} WHERE stream_id IS NOT NULL) AS named
    WHERE stream_id NOT IN (SELECT id FROM audit_streams)"""


class Head(Struct):
    journal: str
    seq: int
    hash: str


class Finding(Struct):
    """What was found of one stream."""

    stream: Stream
    refused: list[int]  # the events that the server has not taken in full
    rows: int = 0
    unproved: int = 0  # rows and contents that wait for the rest of an unfinished sync
    flaws: list[str] = field(default_factory=list)


def examine(server: Server, family: Family, stream: Stream, advance: Advance) -> Finding:
    """The chain and its contents are checked, the rows derived from it again, and those compared with the server's."""
    server_id, finding = schema.server_id(server), Finding(stream, streams.open_refusals(server, stream))
    refused = set(finding.refused)
    chain = Chain(server_id)
    replaying, comparing = shares(advance, 2)
    with replay.derived(server, family, stream, chain, replaying) as (derived, flaw):
        if flaw:
            if flaw.seq not in refused:
                finding.flaws.append(str(flaw))
            return finding
        erased = pruning.excused(server, family)
        for _, erasure in erasures_in(map(Event._make, derived.tuples(_ERASURES))):
            erased.update(erasure.erased if erasure.excuses_on(server_id) else ())

        def is_excused(digest: str) -> bool:
            return digest in erased or is_secret(derived, digest)

        erased.update(digest for digest, seq in chain.missing.items() if seq in refused)
        chain.missing = {digest: seq for digest, seq in chain.missing.items() if not is_excused(digest)}
        if not stream.is_finished:  # their erasure may be among the events to come
            erased.update(chain.missing)
            finding.unproved += len(chain.missing)
        elif flaw := chain.flaw_at_the_end():
            finding.flaws.append(str(flaw))
        for table, advance_within in zip(SHIPPED, shares(comparing, len(SHIPPED)), strict=True):
            check = RowCheck(server, family, stream, table, is_excused, refused)
            finding.flaws += islice(check.flaws(derived, advance_within), _MAX_FLAWS)
            finding.rows += check.checked
            finding.unproved += check.in_flight
    return finding


def examine_sums(server: Server, findings: Iterable[Finding], targets_of: older_targets.TargetsOf) -> None:
    """A row that was changed has made its sum wrong too, which needs no second word."""
    if not (server.is_mysql and keeping.state(server, None)):
        return
    views = Views(server, None)

    def are_true(stream: Stream) -> bool:
        return keeping.are_true(server, views, stream) and older_targets.are_true(server, views, stream, targets_of)

    for finding in findings:
        if not (finding.flaws or are_true(finding.stream)):
            finding.flaws.append("the sums for reports were changed (`audit server upgrade --recount` renews them)")


def orphans(server: Server) -> Iterator[str]:
    for table in ("audit_events", *(each.name for each in SHIPPED)):
        for (id,) in server.tuples(_UNKNOWN_STREAMS.format(table)):
            yield f"{table} has rows of a journal that was deleted from audit_streams (stream {id})"


def unchained_rows(server: Server) -> int:
    """Those of the old scripts, or of anybody else who can insert."""
    return sum(server.value(f"SELECT COUNT(*) FROM {table.name} WHERE stream_id IS NULL") for table in SHIPPED)


def listed_erasures(server: Server, family: Family, stream: Stream) -> Iterator[Row]:
    """A long erasure takes several events, which share their time."""
    for time_us, group in groupby(streams.erasures(server, (stream.id,)), lambda pair: pair[0].time_us):
        event, erasure = next(group)
        seq, item = erasure.origin or (None, None)
        sql = "SELECT id FROM protokoll WHERE stream_id IN :ids AND origin_seq = :seq AND origin_item = :item"
        lineage = tuple(each.id for each in family.lineage(stream))
        yield {
            "seq": event.seq,
            "time": timestamp(time_us),
            "host": erasure.host,
            "user": erasure.user,
            "command": erasure.why,
            "row": server.value(f"{sql} ORDER BY stream_id DESC", {"ids": lineage, "seq": seq, "item": item}),
            "journal_row": erasure.row,
            "before": erasure.before,
            "contents": len(erasure.digests) + sum(len(later.digests) for _, later in group),  # noqa: B031
        }
    sql = "SELECT done_us, host, user, before_us FROM audit_prunings WHERE stream_id = :id AND before_us > 0 ORDER BY 1"
    for done_us, host, user, before_us in server.tuples(sql, {"id": stream.id}):
        known = {"time": timestamp(done_us), "host": host, "user": user, "before": timestamp(before_us)}
        yield dict.fromkeys(("seq", "row", "journal_row", "contents")) | known | {"command": "prune --server"}


def losses(reader: Reader, everyone: list[Family], at: Position) -> dict[Stream, str]:
    """The streams that were shipped from this journal's place, or hold its start, and have events that it lacks."""
    here, found = streams.place(reader), {}
    lineage = at.family.lineage(at.stream) if at.stream else []
    shared = {each: later.first_seq - 1 for each, later in pairwise(lineage)}
    for stream in (stream for family in everyone for stream in family.streams):
        if stream == at.stream:
            is_lost, seq = not at.is_tip, at.seq
        else:
            is_lost, seq = stream.place == here, shared.get(stream, stream.first_seq - 1)
        if is_lost and not reader.value("SELECT 1 FROM events WHERE event_id = ?", (acceptance(stream).event_id,)):
            how = f"cut short or rewritten from event {seq + 1} on" if seq else "replaced or rewritten as a whole"
            found[stream] = f"the journal was {how}: the server has {stream.name} up to event {stream.seq}"
    return found


def acceptance(stream: Stream) -> NewEvent:
    """The event by which a user says that the loss is known."""
    event = NewEvent(ACCEPTED, event_id=f"accepted-{stream.first_hash}")
    event.facts["left"] = stream.name
    return event


def read_heads(path: Path) -> dict[str, Head]:
    try:
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf") if path.exists() else b""
        return msgspec.json.decode(data.strip() or b"{}", type=dict[str, Head])
    except msgspec.DecodeError as error:
        raise Failure(f"{path} is no file of heads ({error}); put a copy in its place, or name a new file") from error


def broken_promises(server: Server, heads: dict[str, Head], findings: list[Finding]) -> Iterator[str]:
    """Each head that was kept must still be in its chain. A flaw of a stream that is there goes to its finding."""
    present = {finding.stream.first_hash: finding for finding in findings}
    for start, head in heads.items():
        if not (finding := present.get(start)):
            yield f"the journal {head.journal} is gone from the server, or was rewritten from its start"
        elif not any(event.hash == head.hash for event in streams.event_at(server, finding.stream.id, head.seq)):
            finding.flaws.append(
                f"the chain was rewritten or cut short: event {head.seq} is not the head that was kept"
            )


def write_heads(path: Path, heads: dict[str, Head], findings: list[Finding]) -> None:
    """The head of a chain with a flaw stays as it was, so that the flaw is found again."""
    sound = (each.stream for each in findings if not (each.flaws or each.refused))
    begun = (stream for stream in sound if stream.seq >= stream.first_seq)
    heads = heads | {stream.first_hash: Head(stream.name, stream.seq, stream.hash) for stream in begun}
    rewrite(path, msgspec.json.format(msgspec.json.encode(heads)) + b"\n")
