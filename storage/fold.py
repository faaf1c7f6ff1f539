"""The fold: it feeds each event to every projection, in order, and remembers how far it got.

Derived tables are never migrated. When a projection changes, all of them are dropped and derived again.
"""

import sqlite3
import time
from zlib import crc32

import orjson

from storage.errors import FoldError
from storage.projections import PROJECTIONS
from storage.projections.projection import Entry
from storage.reader import Reader

VERSION = f"{crc32(repr([(each.version, each.schema) for each in PROJECTIONS]).encode()):08x}"

_RELATIONS = "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
_PAGE = 50


def is_outdated(reader: Reader) -> bool:
    return bool(reader.value("SELECT version FROM fold") != VERSION)


def is_current(reader: Reader) -> bool:
    sql = "SELECT version = ? AND seq >= (SELECT COALESCE(MAX(seq), 0) FROM events) FROM fold"
    return bool(reader.value(sql, (VERSION,)))


def reset(reader: Reader) -> None:
    db = reader.db
    for kind, name in orjson.loads(reader.value("SELECT relations FROM fold")):
        db.execute(f'DROP {kind} IF EXISTS "{name}"')
    others = db.execute(_RELATIONS).fetchall()
    for projection in PROJECTIONS:
        for statement in projection.schema:
            db.execute(statement)
    ours = [relation for relation in db.execute(_RELATIONS) if relation not in others]
    db.execute("UPDATE fold SET version = ?, seq = 0, relations = ?", (VERSION, orjson.dumps(ours).decode()))


def advance(reader: Reader, deadline: float, at_least: int) -> FoldError | None:
    """Fold until the last event or the deadline. A fault is returned, so that the caller still commits its events."""
    db = reader.db
    version, start = db.execute("SELECT version, seq FROM fold").fetchone()
    if version != VERSION:
        return None
    seq, fault = start, None
    sql = "SELECT seq, time_us, type, facts FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
    while not fault:
        page = db.execute(sql, (seq, _PAGE)).fetchall()
        for event in page:
            if fault := _fold(db, *event):
                break
            seq = event[0]
        if len(page) < _PAGE or (seq - start >= at_least and time.monotonic() > deadline):
            break
    db.execute("UPDATE fold SET seq = ?", (seq,))
    return fault


def _fold(db: sqlite3.Connection, seq: int, time_us: int, type: str, facts: str) -> FoldError | None:
    db.execute("SAVEPOINT fold")
    fault = None
    try:
        entry = Entry(seq, time_us, type, orjson.loads(facts))
        for projection in PROJECTIONS:
            projection.fold(db, entry)
    except Exception as error:
        if not db.in_transaction:  # a full disk takes the whole transaction with it
            raise
        db.execute("ROLLBACK TO fold")
        fault = FoldError(seq, error)
    db.execute("RELEASE fold")
    return fault
