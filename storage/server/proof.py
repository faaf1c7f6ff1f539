"""Proof that the server holds what was shipped."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct, field

from storage.erasure_facts import erasures_in
from storage.event import ERASURE, Event
from storage.progress import Advance, shares
from storage.reads.files import is_secret
from storage.server import pruning, replay, schema, streams
from storage.server.connection import Server
from storage.server.fleet import Views
from storage.server.row_check import RowCheck
from storage.server.shipped import SHIPPED
from storage.server.streams import Family, Stream
from storage.server.sums import keeping, older_targets
from storage.verify import Chain

_MAX_FLAWS = 20  # of one table of one stream
_ERASURES = f"SELECT * FROM events WHERE type = '{ERASURE}' ORDER BY seq"
_UNKNOWN_STREAMS = """SELECT stream_id FROM (SELECT DISTINCT stream_id FROM {} WHERE stream_id IS NOT NULL) AS named
    WHERE stream_id NOT IN (SELECT id FROM audit_streams)"""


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
