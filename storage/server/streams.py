"""A journal's place on the server.

A stream is an unbroken stretch of one chain. A journal that was copied or restored from a backup departs
from its stream at some event; from there on it is a new stream, and the old one stays as it is.
"""

from bisect import bisect_left
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, insert, select
from sqlalchemy.exc import IntegrityError

from storage.event import NO_HASH, origin
from storage.reader import Reader
from storage.server.tables import events, streams


class Position(NamedTuple):
    """The last event that server and journal have in common."""

    stream_id: int | None
    seq: int
    is_tip: bool  # the stream holds nothing after it


def position(connection: Connection, reader: Reader) -> Position:
    known = connection.execute(select(streams).where(streams.c.journal_id == reader.journal_id())).all()
    ours = [stream for stream in known if stream.first_hash == _hash(reader, stream.first_seq)]
    if not ours:
        return Position(None, 0, is_tip=False)
    stream = max(ours, key=lambda each: each.first_seq)
    if stream.hash == _hash(reader, stream.seq):
        return Position(stream.id, stream.seq, is_tip=True)

    def differs(seq: int) -> bool:
        theirs = select(events.c.hash).where(events.c.stream_id == stream.id, events.c.seq == seq)
        return bool(connection.scalar(theirs) != _hash(reader, seq))

    departure = bisect_left(range(stream.seq), True, lo=stream.first_seq, key=differs)
    return Position(stream.id, departure - 1, is_tip=False)


def branch(connection: Connection, reader: Reader, at: Position) -> None:
    """Start a stream after `at`. Its first hash is unique, so of two jobs that try, one succeeds."""
    stream = {
        "journal_id": reader.journal_id(),
        "parent_id": at.stream_id,
        "first_seq": at.seq + 1,
        "first_hash": _hash(reader, at.seq + 1),
        "seq": at.seq,
        "hash": _hash(reader, at.seq),
        **origin(),
    }
    with suppress(IntegrityError), connection.begin():
        connection.execute(insert(streams), stream)


def _hash(reader: Reader, seq: int) -> str | None:
    return reader.value("SELECT hash FROM events WHERE seq = ?", (seq,)) if seq else NO_HASH
