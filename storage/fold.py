"""The fold: it feeds each event to every projection, in order, and remembers how far it got.

Derived tables are never migrated. When a projection changes, all of them are dropped and derived again.
"""

import sqlite3
import time
from contextlib import closing
from functools import cache, partial
from itertools import chain
from math import inf
from zlib import crc32

import msgspec

from storage.errors import FoldError
from storage.projections import rollups
from storage.projections.projection import Entry, Projection
from storage.reader import Reader

_AT_ONCE = 32  # events; fetching each by itself takes twice as long
_RELATIONS = "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
_EVENTS = "SELECT seq, time_us, type, facts FROM events WHERE seq > ? AND seq <= ? ORDER BY seq"


@cache
def version() -> str:
    return f"{crc32(repr([(each.version, each.schema) for each in _projections()]).encode()):08x}"


@cache
def _projections() -> tuple[Projection, ...]:
    from storage.projections.order import PROJECTIONS  # some commands never open the journal

    return PROJECTIONS


def is_outdated(reader: Reader) -> bool:
    return bool(reader.value("SELECT version FROM fold") != version())


def is_current(reader: Reader, but_for: int = 0) -> bool:
    """Whether the tables hold all events, or all but so many."""
    sql = "SELECT version = ? AND seq + ? >= (SELECT COALESCE(MAX(seq), 0) FROM events) FROM fold"
    return bool(reader.value(sql, (version(), but_for)))


def position(reader: Reader) -> int:
    """The last event that is in the derived tables."""
    return int(reader.value("SELECT seq FROM fold"))


def outdate(reader: Reader) -> None:
    reader.db.execute("UPDATE fold SET version = ''")


def reset(reader: Reader) -> None:
    db = reader.db
    for kind, name in msgspec.json.decode(reader.value("SELECT relations FROM fold")):
        db.execute(f'DROP {kind} IF EXISTS "{name}"')
    others = db.execute(_RELATIONS).fetchall()
    for projection in _projections():
        for statement in projection.schema:
            db.execute(statement)
    ours = [relation for relation in db.execute(_RELATIONS) if relation not in others]
    db.execute("UPDATE fold SET version = ?, seq = 0, relations = ?", (version(), msgspec.json.encode(ours).decode()))


def advance(reader: Reader, deadline: float = inf, at_least: int = 0) -> FoldError | None:
    """Fold until the last event or the deadline. A fault is returned, so that the caller still commits its events."""
    folded_by, start = reader.db.execute("SELECT version, seq FROM fold").fetchone()
    return _fold(reader.db, start, inf, deadline, at_least) if folded_by == version() else None


def _fold(db: sqlite3.Connection, start: int, end: float, deadline: float, at_least: int) -> FoldError | None:
    """The events after `start`, up to `end`, share a savepoint. After a fault, those before it are folded again."""
    db.execute("SAVEPOINT fold")
    done, sound, fault = start, start, None
    projects: dict[str, str] = {}
    try:
        with closing(db.execute(_EVENTS, (start, end))) as events:
            for seq, time_us, type, facts in chain.from_iterable(iter(partial(events.fetchmany, _AT_ONCE), [])):
                entry = Entry(seq, time_us, type, msgspec.json.decode(facts), start, projects)
                for projection in _projections():
                    projection.fold(db, entry)
                done = sound = seq
                if done - start >= at_least and time.monotonic() > deadline:
                    break
        sound = start  # a fault in the sums is that of all events
        rollups.add_new_rows(db)
    except Exception as error:
        if not db.in_transaction:  # a full disk takes the whole transaction with it
            raise
        db.execute("ROLLBACK TO fold")
        fault = (_fold(db, start, sound, inf, 0) if sound > start else None) or FoldError(sound + 1, error)
    else:
        db.execute("UPDATE fold SET seq = ?", (done,))
    db.execute("RELEASE fold")
    return fault
