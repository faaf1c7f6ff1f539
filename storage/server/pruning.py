"""The administrator's erasures: those that enrolled machines have asked for, and whatever is older than a time.

Nobody can add to a machine's chain, so a row of `audit_prunings` is the record. It says up to which event a
stream's erasures are carried out, and before which time the contents of those events may be missing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple, TypeVar

from storage.batches import batched
from storage.clock import now_us, timestamp
from storage.erasure_facts import Erasure
from storage.errors import Failure
from storage.event import origin
from storage.progress import Advance, shares
from storage.reader import Row
from storage.server import contents, erasing, reviews, streams
from storage.server.connection import Server
from storage.server.layout import Layout
from storage.server.shipped import CALLS, SHIPPED, Shipped
from storage.server.streams import Family, Stream

_Item = TypeVar("_Item")

_AT_ONCE = 500
_FROM_THE_TEXT = ("tool_name", "session_id", "file_size")  # what reports read out of an old script's row
_DONE = "SELECT COALESCE(MAX(until_seq), 0) FROM audit_prunings WHERE stream_id = :id"


class Request(NamedTuple):
    """The erasure of one row, or of one secret. A long one takes several events, which share their time."""

    stream: Stream
    seq: int
    time_us: int
    erasures: list[Erasure]

    @property
    def name(self) -> str:
        return f"{self.stream.id}:{self.seq}"

    @property
    def digests(self) -> set[str]:
        return {digest for erasure in self.erasures for digest in erasure.digests}


def waiting(server: Server, stream: Stream) -> list[Request]:
    """Any other account carries its erasures out as it ships them."""
    if not stream.machine:
        return []
    requests: dict[tuple[int, int | None], Request] = {}
    for event, erasure in streams.erasures(server, (stream.id,), after=server.value(_DONE, {"id": stream.id})):
        if erasure.reaches_server and erasure.digests:
            request = requests.setdefault((event.time_us, erasure.row), Request(stream, event.seq, event.time_us, []))
            request.erasures.append(erasure)
    refused = reviews.seqs(server, stream, "refused") if requests else set()
    return [request for request in requests.values() if request.seq not in refused]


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


def rows_with_texts(server: Server, family: Family, table: Shipped) -> dict[str, list[int]]:
    """By digest. Which rows an erasure strikes is not left to the word of the machine."""
    ids = defaultdict(list)
    for text, column in table.texts.items():
        sql = f"SELECT id, {column} FROM {table.name} WHERE stream_id IN :ids AND {text} IS NOT NULL"
        for id, digest in server.tuples(sql, {"ids": family.ids}):
            ids[digest].append(id)
    return ids


def excused(server: Server, family: Family) -> set[str]:
    """The digests that may be missing. The streams of a journal share their contents."""
    asked = streams.erasures(server, family.ids)
    digests = {digest for _, erasure in asked if erasure.reaches_server for digest in erasure.digests}
    sql = "SELECT until_seq, before_us FROM audit_prunings WHERE stream_id = :id AND before_us > 0"
    for stream in family.streams:
        if spans := server.tuples(sql, {"id": stream.id}):
            for event in streams.own_events(server, stream):
                if any(event.seq <= until and event.time_us < before for until, before in spans):
                    digests.update(event.digests())
    return digests


def old_digests(server: Server, family: Family, before_us: int, advance: Advance) -> set[str]:
    """Of the contents that only events from before that time point at, and that are still there."""
    old, needed = set[str](), set[str]()
    steps = shares(advance, len(family.streams) + 1)
    for stream in family.streams if before_us else ():
        for event in _tracked(streams.own_events(server, stream), stream.seq, next(steps)):
            (old if event.time_us < before_us else needed).update(event.digests())
    candidates, held = _tracked(old - needed, len(old), next(steps)), set[str]()
    for some in map(tuple, batched(candidates, _AT_ONCE)):
        held.update(digest for digest, _ in contents.held_pieces(server, family.root_id, some))
    return held


def prune(server: Server, journal_id: str, before_us: int, approved: list[Request], advance: Advance) -> None:
    """One journal in one transaction, during which it cannot ship."""
    with server.transaction():
        family = streams.family_of(server, journal_id, lock=True)
        requests = [request for stream in family.streams for request in waiting(server, stream)]
        seen = {request.name: request.digests for request in approved}
        if any(request.digests != seen.get(request.name) for request in requests):
            raise Failure("a machine has asked for more erasures meanwhile; run this again to see them")
        asked = [erasure for request in requests for erasure in request.erasures]
        finding, advance_erasing = shares(advance, 2)
        old = old_digests(server, family, before_us, finding)
        if not (asked or old):
            return
        erasing.erase(server, family, old.union(*(erasure.digests for erasure in asked)), advance_erasing)
        for erasure in asked:
            for replacement in erasure.replaced:
                _repoint(server, family, replacement.was, replacement.digest)
        for stream in family.streams:
            record = {"stream_id": stream.id, "done_us": now_us(), "until_seq": stream.seq, "before_us": before_us}
            record |= origin()
            server.insert("audit_prunings", list(record), [list(record.values())])


def old_scripts_rows(server: Server, before_us: int, timezone: str | None) -> Iterator[tuple[Shipped, list[int]]]:
    """The ids of those that still have a text."""
    for table in SHIPPED:
        if before_us and table.texts and (layout := Layout(server, table, timezone)).is_adopted:
            rows = f"stream_id IS NULL AND {layout.old_time()} < :before AND {_has_text(table)}"
            found = server.tuples(f"SELECT id FROM {table.name} WHERE {rows}", {"before": timestamp(before_us)})
            yield table, [id for (id,) in found]


def erase_old_scripts_rows(server: Server, table: Shipped, ids: list[int], advance: Advance) -> None:
    types = server.columns(table.name)
    kept = [name for name in _FROM_THE_TEXT if name in table.of_old_rows and not types[name].is_generated]
    changes = [*(f"{name} = {table.of_old_rows[name]}" for name in kept), *(f"{text} = NULL" for text in table.texts)]
    erasing.update_rows(server, table, ", ".join(changes), ids, advance)


def _repoint(server: Server, family: Family, was: str, digest: str) -> None:
    """The text without the secret takes the place of the erased one, unless it is erased too."""
    plain = None
    with suppress(StopIteration):
        plain = next(contents.fetch(server, family.root_id, [digest])).plain().decode(errors="replace")
    for text, column in CALLS.texts.items():
        changes = f"{text} = :text, {column} = :digest, {CALLS.same_times}"
        sql = f"UPDATE {CALLS.name} SET {changes} WHERE stream_id IN :ids AND {column} = :was"
        server.execute(sql, {"text": plain, "digest": digest, "ids": family.ids, "was": was})


def _tracked(items: Iterable[_Item], total: int, advance: Advance) -> Iterator[_Item]:
    for done, item in enumerate(items):
        if not done % _AT_ONCE:
            advance(done, total)
        yield item


def _has_text(table: Shipped) -> str:
    return f"({' OR '.join(f'{text} IS NOT NULL' for text in table.texts)})"
