"""Opening a cache. A process keeps its latest few open, since opening takes longer than a hook has for them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from storage.disk import flush, open_private

CacheError = sqlite3.Error

_KEPT_OPEN, _PATIENCE_SECONDS = 8, 2
# An empty cache is not worth the ten flushes that creating it would take.
_OPENING = """PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 1000000; BEGIN; {schema}; COMMIT; PRAGMA synchronous = {synchronous}"""
_PARTS = ("", "-wal", "-shm")


class Damaged(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class _Open(NamedTuple):
    db: sqlite3.Connection
    inode: int


_open: dict[str, _Open] = {}


def connect(path: str, schema: str, *, outlasts_a_crash: bool = True) -> sqlite3.Connection:
    """It creates the file, also anew where that was deleted or is no database."""
    if path not in _open or _inode(path) != _open[path].inode:
        close_deleted()
    if not (known := _open.pop(path, None)):
        script = _OPENING.format(schema=schema, synchronous="NORMAL" if outlasts_a_crash else "OFF")
        try:
            known = _opened(path, script)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            delete(path)
            known = _opened(path, script)
    _open[path] = known
    if len(_open) > _KEPT_OPEN:
        del _open[next(iter(_open))]
    return known.db


def close_and_flush(path: str) -> None:
    """In this order: closing any descriptor of the file would drop the connection's locks."""
    if known := _open.pop(path, None):
        known.db.close()
    for part in _PARTS:
        with suppress(OSError):
            flush(path + part)


def close_deleted() -> None:
    """Only then is their space free."""
    for path in [path for path, each in _open.items() if _inode(path) != each.inode]:
        _open.pop(path).db.close()


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def size(path: str) -> int:
    total = 0
    for part in _PARTS:
        with suppress(OSError):
            total += os.stat(path + part).st_size
    return total


def delete(path: str) -> None:
    if known := _open.pop(path, None):
        known.db.close()
    for part in _PARTS:
        with suppress(FileNotFoundError):
            os.unlink(path + part)


def _opened(path: str, script: str) -> _Open:
    if not os.path.exists(path):
        delete(path)  # a WAL that was left behind would be replayed into the new file
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        os.close(open_private(path))
    db = sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)
    db.executescript(script)
    return _Open(db, _inode(path))


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0
