"""One tree's last known state, and the states that it replaced while calls were running.

Contents lie in packs, many small files to one zstd frame, which is several times quicker and smaller than one each.
"""

import os
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from sqlite3 import Cursor
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from storage.clock import now_us
from storage.compression import compressed, decompressed
from storage.file_state import Skip
from storage.mirror import cache

PACK_BYTES = 256 << 10


class Entry(Struct, gc=False):
    mode: int  # with the file's type
    uid: int
    gid: int
    size: int
    inode: int
    links: int
    mtime_ns: int
    ctime_ns: int  # 0 if it was read so soon after a change that another might leave the same time
    skipped: Skip | None = None
    pack: int | None = None
    start: int = 0

    def has_stamp_of(self, other: "Entry") -> bool:
        """All that `lstat` gives. Programs set `mtime`, so `ctime` and the inode count too."""
        return astuple(self)[:8] == astuple(other)[:8]

    @property
    def rights(self) -> tuple[int, int, int]:
        return self.mode, self.uid, self.gid


class Claim(IntEnum):
    """How surely a change belongs to a call that has ended."""

    NONE = 0
    SEEN = 1
    NAMED = 2


class Change(NamedTuple):
    path: bytes
    before: Entry | None
    after: Entry | None
    claim: Claim  # the weakest among its steps


class Status(NamedTuple):
    id: str
    root: bytes
    settings: str  # those that decided what it holds
    is_complete: bool
    problem: str | None


_ENTRY = ", ".join(Entry.__struct_fields__)
_NO_ENTRY = (None,) * len(Entry.__struct_fields__)
_PLACES = ", ".join("?" * len(_NO_ENTRY))
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS status (id, root, settings, is_complete, problem, has_garbage);
    CREATE TABLE IF NOT EXISTS entries (folder, name, {_ENTRY}, PRIMARY KEY (folder, name)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS skipped_entries ON entries (folder) WHERE skipped IS NOT NULL;
    CREATE TABLE IF NOT EXISTS packs (id INTEGER PRIMARY KEY AUTOINCREMENT, data);
    CREATE TABLE IF NOT EXISTS replaced (id INTEGER PRIMARY KEY AUTOINCREMENT, path, claim, seen_us, {_ENTRY});
    CREATE INDEX IF NOT EXISTS replaced_by_path ON replaced (path)"""
_PUT = f"REPLACE INTO entries VALUES (?, ?, {_PLACES})"
_BELOW = "folder >= ? AND folder < ?"
_CHANGES = f"""SELECT path, weakest, {_ENTRY} FROM replaced JOIN (
    SELECT MIN(id) AS id, MIN(claim) AS weakest FROM replaced NOT INDEXED WHERE id > ? AND id <= ? GROUP BY path)
    USING (id) ORDER BY path"""
_GARBAGE = """DELETE FROM packs WHERE id NOT IN (
    SELECT pack FROM entries WHERE pack NOTNULL UNION SELECT pack FROM replaced WHERE pack NOTNULL)"""


class TreeFile:
    """Paths are absolute. Writes are held back until `commit`, and the caller holds the mirror's lock."""

    def __init__(self, path: str) -> None:
        self.path, self._db = path, cache.connect(path, _SCHEMA)
        self._pack, self._pack_id = bytearray(), 0
        self._unwritten: list[tuple[object, ...]] = []  # rows of `entries`, which are several times quicker together
        self._unpacked = lru_cache(maxsize=16)(self._unpack)

    def status(self) -> Status | None:
        row = self._execute(f"SELECT {', '.join(Status._fields)} FROM status").fetchone()
        return Status(*row) if row else None

    def begin_anew(self, root: bytes, settings: str, problem: str | None = None) -> None:
        cache.delete(self.path)
        self._db = cache.connect(self.path, _SCHEMA)
        self.rollback()
        self._unpacked.cache_clear()
        self._execute("INSERT INTO status VALUES (?, ?, ?, 0, ?, 0)", (os.urandom(8).hex(), root, settings, problem))

    def put_off_flushes(self) -> None:
        """Until `cache.close_and_flush`."""
        self._execute("PRAGMA synchronous = OFF")

    def mark_complete(self) -> None:
        self._execute("UPDATE status SET is_complete = 1 WHERE NOT is_complete")

    def entry(self, path: bytes) -> Entry | None:
        row = self._execute(f"SELECT {_ENTRY} FROM entries WHERE folder = ? AND name = ?", _key(path)).fetchone()
        return Entry(*row) if row else None

    def entries_in(self, folder: bytes) -> dict[bytes, Entry]:
        rows = self._execute(f"SELECT name, {_ENTRY} FROM entries WHERE folder = ?", (folder + b"/",))
        return {row[0]: Entry(*row[1:]) for row in rows}

    def skipped_below(self, folder: bytes) -> list[tuple[bytes, Entry]]:
        sql = f"SELECT folder, name, {_ENTRY} FROM entries INDEXED BY skipped_entries"
        rows = self._execute(f"{sql} WHERE {_BELOW} AND skipped IS NOT NULL", _range_below(folder))
        return [(row[0] + row[1], Entry(*row[2:])) for row in rows]

    def names_of(self, inodes: Iterable[int]) -> list[bytes]:
        sql = f"SELECT folder, name FROM entries WHERE inode IN ({', '.join(map(str, inodes))})"
        return [folder + name for folder, name in self._execute(sql)]

    def count_files(self) -> int:
        return int(self._execute("SELECT COUNT(pack) FROM entries").fetchone()[0])

    def content(self, entry: Entry) -> bytes:
        unpack = self._unpack if entry.size > PACK_BYTES else self._unpacked
        pack = self._pack if entry.pack == self._pack_id else unpack(entry.pack)
        return bytes(pack[entry.start : entry.start + entry.size])

    def add_content(self, data: bytes) -> tuple[int, int]:
        """Its pack, and where it starts there."""
        if len(self._pack) + len(data) > PACK_BYTES:
            self._close_pack()
        if not self._pack_id:
            self._write()
            self._pack_id = self._execute("INSERT INTO packs VALUES (NULL, NULL)").lastrowid or 0
        self._pack += data
        return self._pack_id, len(self._pack) - len(data)

    def put(self, path: bytes, entry: Entry) -> None:
        self._unwritten.append(_key(path) + astuple(entry))

    def remove(self, path: bytes) -> None:
        self._write()
        self._execute("DELETE FROM entries WHERE folder = ? AND name = ?", _key(path))

    def remove_below(self, folder: bytes, *, remember: bool) -> None:
        self._write()
        if remember:
            rows = f"SELECT NULL, CAST(folder || name AS BLOB), 0, ?, {_ENTRY} FROM entries WHERE {_BELOW}"
            self._execute(f"INSERT INTO replaced {rows}", (now_us(), *_range_below(folder)))
        self._execute(f"DELETE FROM entries WHERE {_BELOW}", _range_below(folder))

    def remember(self, path: bytes, replaced: Entry | None) -> None:
        self._write()
        row = path, now_us(), *(astuple(replaced) if replaced else _NO_ENTRY)
        self._execute(f"INSERT INTO replaced VALUES (NULL, ?, 0, ?, {_PLACES})", row)

    def commit(self) -> None:
        self._close_pack()
        self._write_entries()
        self._db.commit()

    def rollback(self) -> None:
        self._pack, self._pack_id = bytearray(), 0
        self._unwritten.clear()
        self._db.rollback()

    def position(self) -> int:
        """It grows with each state that is remembered."""
        return int(self._execute("SELECT TOTAL(seq) FROM sqlite_sequence WHERE name = 'replaced'").fetchone()[0])

    def position_at(self, time_us: int, start: int) -> int:
        """All from `start` up to it had changed by that time."""
        sql = "SELECT MAX(id) FROM replaced WHERE id > ? AND seen_us <= ?"
        return int(self._execute(sql, (start, time_us)).fetchone()[0] or start)

    def changes(self, start: int, end: int | None = None) -> list[Change]:
        """From one position to another, or until now; in the order of paths."""
        rows = self._execute(_CHANGES, (start, 2**62 if end is None else end)).fetchall()
        return [Change(path, _entry(old), self._entry_at(path, end), Claim(claim)) for path, claim, *old in rows]

    def _entry_at(self, path: bytes, position: int | None) -> Entry | None:
        sql = f"SELECT {_ENTRY} FROM replaced WHERE path = ? AND id > ? ORDER BY id LIMIT 1"
        row = position is not None and self._execute(sql, (path, position)).fetchone()
        return _entry(row) if row else self.entry(path)

    def claim(self, start: int, claims: Iterable[tuple[bytes, Claim]]) -> None:
        sql = "UPDATE replaced SET claim = MAX(claim, ?) WHERE path = ? AND id > ?"
        with cache.transaction(self._db):
            self._db.executemany(sql, ((int(claim), path, start) for path, claim in claims))

    def drop_garbage(self, needed_after: int | None) -> None:
        """The states that no running call needs, and the packs that nothing points at."""
        self.commit()
        if not self._execute("SELECT has_garbage FROM status").fetchone()[0]:
            return
        with cache.transaction(self._db):
            self._execute("DELETE FROM replaced WHERE ?1 IS NULL OR id <= ?1", (needed_after,))
            self._execute(_GARBAGE)
            self._execute("UPDATE status SET has_garbage = EXISTS (SELECT 1 FROM replaced)")
        self._execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _execute(self, sql: str, values: Sequence[object] = ()) -> Cursor:
        self._write_entries()
        return self._db.execute(sql, values)

    def _write_entries(self) -> None:
        if self._unwritten:
            self._write()
            self._db.executemany(_PUT, self._unwritten)
            self._unwritten.clear()

    def _write(self) -> None:
        if not self._db.in_transaction:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.execute("UPDATE status SET has_garbage = 1 WHERE NOT has_garbage")

    def _close_pack(self) -> None:
        if self._pack_id:
            data = compressed(bytes(self._pack))
            self._execute("UPDATE packs SET data = ? WHERE id = ?", (data, self._pack_id))
            self._pack, self._pack_id = bytearray(), 0

    def _unpack(self, id: int | None) -> bytes:
        try:
            return decompressed(self._execute("SELECT data FROM packs WHERE id = ?", (id,)).fetchone()[0])
        except (ValueError, TypeError) as error:
            raise cache.Damaged(f"pack {id} cannot be read") from error


def _entry(row: Sequence[Any]) -> Entry | None:
    return Entry(*row) if row[0] else None


def _key(path: bytes) -> tuple[bytearray, bytearray]:
    """`sqlite3` binds these at once, where it would look for an adapter for `bytes`."""
    key, cut = bytearray(path), path.rfind(b"/") + 1
    return key[:cut], key[cut:]


def _range_below(folder: bytes) -> tuple[bytes, bytes]:
    return folder + b"/", folder + b"0"  # the byte that follows the slash
