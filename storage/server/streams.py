"""A journal's place on the server.

A stream is an unbroken stretch of one chain. A journal that was copied or restored from a backup departs
from its stream at some event; from there on it is a new stream, and the old one stays as it is.
"""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from storage.clock import now_us, timestamp
from storage.erasure_facts import Erasure, erasures_in
from storage.event import ERASURE, NO_HASH, Event, origin
from storage.reader import Reader, Row
from storage.server.connection import Server, Statement, table_of
from storage.server.errors import Refused

_PAGE, _NO_END = 1000, 2**62
_EVENT_COLUMNS = ", ".join(Event._fields)

# The columns that a stream begins with, and those that shipping moves.
MOVED = ("seq", "hash", "goal_seq", "old_until", "host", "user", "path", "synced_at")
OPENED = ("journal_id", "parent_id", "first_seq", "first_hash", *MOVED)


class Stream(NamedTuple):
    id: int
    journal_id: str
    parent_id: int | None
    first_seq: int
    first_hash: str
    seq: int  # the last event shipped
    hash: str
    goal_seq: int  # the journal's last event at the time; while `seq` is less, rows may be ahead of their events
    old_until: str | None  # imported calls from before this time were left to the old script's rows
    host: str
    user: str
    path: str
    synced_at: str
    machine: str | None  # the enrolled one whose account ships it

    @property
    def name(self) -> str:
        return f"{self.journal_id}.{self.first_hash[:6]}" if self.parent_id else self.journal_id

    @property
    def place(self) -> Row:
        return {"host": self.host, "user": self.user, "path": self.path}

    @property
    def is_finished(self) -> bool:
        return self.seq >= self.goal_seq


_STREAMS = table_of("audit_streams", *Stream._fields).select().order_by("id")


class Family(NamedTuple):
    """The streams of one journal, oldest first."""

    streams: list[Stream]

    @property
    def root_id(self) -> int:
        return self.streams[0].id

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(stream.id for stream in self.streams)

    def lineage(self, stream: Stream) -> list[Stream]:
        """The streams that the chain runs through, from its first event on."""
        parent = next((each for each in self.streams if each.id == stream.parent_id and each.id < stream.id), None)
        return [*self.lineage(parent), stream] if parent else [stream]

    def spans(self, stream: Stream) -> Iterator[tuple[Stream, int]]:
        """The streams of its lineage, each with the last event that the chain takes from it."""
        lineage = self.lineage(stream)
        return zip(lineage, [*(later.first_seq - 1 for later in lineage[1:]), _NO_END], strict=True)

    def pages(self, server: Server, stream: Stream) -> Iterator[list[Event]]:
        """The stream's whole chain."""
        for each, until in self.spans(stream):
            yield from _pages(server, each.id, each.first_seq - 1, until)

    def events(self, server: Server, stream: Stream, seqs: list[int]) -> Iterator[Event]:
        lineage = self.lineage(stream)
        for seq in seqs:
            holder = max((each.id for each in lineage if each.first_seq <= seq), default=None)
            yield from event_at(server, holder, seq)


class Position(NamedTuple):
    """The last event that server and journal have in common."""

    family: Family
    stream: Stream | None
    seq: int
    is_tip: bool  # the stream holds nothing after it


def families(server: Server) -> list[Family]:
    found: dict[str, Family] = {}
    for stream in _streams(server, _STREAMS):
        found.setdefault(stream.journal_id, Family([])).streams.append(stream)
    return list(found.values())


def family_of(server: Server, journal_id: str, *, lock: bool = False) -> Family:
    of_journal = _STREAMS.where(_STREAMS.selected_columns.journal_id == journal_id)
    if lock and server.is_enrolled:
        server.call("lock_streams", journal_id)
    elif lock:
        of_journal = of_journal.with_for_update()
    return Family(_streams(server, of_journal))


def replaced(everyone: list[Family]) -> set[Stream]:
    """The streams whose place ships to another one by now: their journal was restored from a backup, or lost."""
    by_age = sorted((stream for family in everyone for stream in family.streams), key=lambda each: each.synced_at)
    return set(by_age) - set({(each.machine, *each.place.values()): each for each in by_age}.values())


def position(server: Server, reader: Reader, *, lock: bool = False) -> Position:
    """With `lock`, no other job can move it before the transaction ends."""
    family = family_of(server, reader.journal_id(), lock=lock)
    ours = [stream for stream in family.streams if stream.first_hash == _hash(reader, stream.first_seq)]
    if not ours:
        return Position(family, None, 0, is_tip=False)
    stream = max(ours, key=lambda each: each.first_seq)
    if stream.hash == _hash(reader, stream.seq):
        return Position(family, stream, stream.seq, is_tip=True)

    def differs(seq: int) -> bool:
        sql = "SELECT seq, hash FROM audit_events WHERE stream_id = :id AND seq <= :seq ORDER BY seq DESC LIMIT 1"
        return any(hash != _hash(reader, at) for at, hash in server.tuples(sql, {"id": stream.id, "seq": seq}))

    departure = bisect_left(range(stream.seq), True, lo=stream.first_seq, key=differs)
    return Position(family, stream, departure - 1, is_tip=False)


def branch(server: Server, reader: Reader, at: Position) -> None:
    """Start a stream after `at`. Its first hash is unique, so of two jobs that try, one succeeds."""
    parent = at.stream
    stream = {
        "journal_id": reader.journal_id(),
        "parent_id": parent and parent.id,
        "first_seq": at.seq + 1,
        "first_hash": _hash(reader, at.seq + 1),
        "seq": at.seq,
        "hash": _hash(reader, at.seq),
        "goal_seq": at.seq + 1,
        "old_until": parent and parent.old_until,
        "synced_at": timestamp(now_us()),
        **place(reader),
    }
    with suppress(Refused):
        if server.is_enrolled:
            server.call("open_stream", *map(stream.get, OPENED))
        else:
            server.insert("audit_streams", OPENED, [list(map(stream.get, OPENED))])


def move(server: Server, stream: Stream) -> None:
    position = {name: getattr(stream, name) for name in MOVED}
    if server.is_enrolled:
        server.call("move_stream", *position.values(), stream.id)
    else:
        server.update("audit_streams", position, {"id": stream.id})


def place(reader: Reader) -> Row:
    return origin() | {"path": ascii(str(reader.path))[1:-1]}


def event_at(server: Server, stream_id: int | None, seq: int) -> list[Event]:
    """Empty where the stream lacks it."""
    sql = f"SELECT {_EVENT_COLUMNS} FROM audit_events WHERE stream_id = :id AND seq = :seq"
    return [Event._make(row) for row in server.tuples(sql, {"id": stream_id, "seq": seq})]


def own_events(server: Server, stream: Stream, after: int = 0) -> Iterator[Event]:
    """Without those that it shares with its parent."""
    return chain.from_iterable(_pages(server, stream.id, after, stream.seq))


def events_of_type(server: Server, stream_ids: tuple[int, ...], type: str, after: int = 0) -> Iterator[Event]:
    sql = """SELECT stream_id, seq FROM audit_events
        WHERE stream_id IN :ids AND type = :type AND seq > :after ORDER BY 1, 2"""
    for id, seq in server.tuples(sql, {"ids": stream_ids, "type": type, "after": after}):
        yield from event_at(server, id, seq)


def erasures(server: Server, stream_ids: tuple[int, ...], after: int = 0) -> Iterator[tuple[Event, Erasure]]:
    return erasures_in(events_of_type(server, stream_ids, ERASURE, after))


def replacements(server: Server, stream_ids: tuple[int, ...]) -> dict[str, str]:
    """For the digest of each text that a secret was erased from, that of the text without it."""
    return {each.was: each.digest for _, erasure in erasures(server, stream_ids) for each in erasure.replaced}


def mark_refusal(server: Server, stream: Stream, seq: int, *, is_open: bool) -> None:
    key = {"stream_id": stream.id, "seq": seq}
    if not server.value("SELECT 1 FROM audit_refusals WHERE stream_id = :stream_id AND seq = :seq", key):
        server.insert("audit_refusals", (*key, "is_open"), [(*key.values(), int(is_open))])
    elif server.is_enrolled:
        server.call("mark_refusal", int(is_open), *key.values())
    else:
        server.update("audit_refusals", {"is_open": int(is_open)}, key)


def open_refusals(server: Server, stream: Stream) -> list[int]:
    sql = "SELECT seq FROM audit_refusals WHERE stream_id = :id AND is_open = 1 ORDER BY seq"
    return [seq for (seq,) in server.tuples(sql, {"id": stream.id})]


def _pages(server: Server, stream_id: int, after: int, until: int) -> Iterator[list[Event]]:
    sql = f"""SELECT {_EVENT_COLUMNS} FROM audit_events
        WHERE stream_id = :id AND seq > :after AND seq <= :until ORDER BY seq LIMIT {_PAGE}"""
    while page := server.tuples(sql, {"id": stream_id, "after": after, "until": until}):
        yield [Event._make(row) for row in page]
        after = page[-1][0]


def _streams(server: Server, statement: Statement) -> list[Stream]:
    return list(map(Stream._make, server.tuples(statement)))


def _hash(reader: Reader, seq: int) -> str | None:
    return reader.value("SELECT hash FROM events WHERE seq = ?", (seq,)) if seq else NO_HASH


def oldest_unshipped_us(reader: Reader, shipped: int) -> int | None:
    """An imported event carries the time of its call, which says nothing of how long it has waited."""
    sql = """SELECT time_us FROM events WHERE seq > ? AND facts NOT LIKE '%"source":"import"%' ORDER BY seq"""
    time_us: int | None = reader.value(sql, (shipped,))
    return time_us
