"""Reading the journal."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec

from storage.errors import JournalMissing, SqliteTooOld, journal_error, journal_errors
from storage.event import NO_HASH, Content, Event

Row = dict[str, Any]
Parameters = Mapping[str, Any] | Sequence[Any]

_OLDEST_SQLITE = (3, 34)  # of RHEL 9 and Debian 11
_LAST_SEQ = 2**63 - 1
_READ_PATIENCE_SECONDS = 5
_SHORT_TEXTS = """SELECT contents.* FROM json_each(?) CROSS JOIN contents ON digest = value
    WHERE LENGTH(salt) AND size < 32000"""


class Source(Protocol):
    """Where listings and reports come from. Its SQL must suit SQLite, MariaDB and MySQL alike."""

    def rows(self, sql: str, parameters: Mapping[str, Any] = ..., /) -> Iterator[Row]: ...

    def text(self, digest: str) -> Content | None: ...

    def events_of_call(self, id: int) -> list[Event]: ...


def connect(path: Path, mode: str, patience: float) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise SqliteTooOld(_OLDEST_SQLITE)
    if not path.exists():
        raise JournalMissing(path)
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", timeout=patience, isolation_level=None, uri=True)


class Reader:
    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self.path, self.db = path, db

    @classmethod
    def open(cls, path: Path) -> Self:
        with journal_errors(path):
            db = connect(path, "ro", _READ_PATIENCE_SECONDS)
        return cls(path, db)

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Whatever is read inside belongs to one moment, however many hooks write meanwhile."""
        self.db.execute("SAVEPOINT snapshot")
        try:
            yield
        finally:
            self.db.execute("RELEASE snapshot")

    def tuples(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        with journal_errors(self.path):
            cursor = self.db.execute(sql, parameters)
            yield from iter(cursor.fetchone, None)

    def rows(self, sql: str, parameters: Parameters = (), /) -> Iterator[Row]:
        with journal_errors(self.path):
            cursor = self.db.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            for values in cursor:
                yield dict(zip(names, values, strict=True))

    def first(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first row as a tuple, or None."""
        try:
            return self.db.execute(sql, parameters).fetchone()
        except sqlite3.Error as error:  # `journal_errors` would add a quarter to the time of a look-up
            raise journal_error(self.path, error) from error

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        return (self.first(sql, parameters) or [None])[0]

    def head(self) -> tuple[int, str]:
        return self.first("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1") or (0, NO_HASH)

    def journal_id(self) -> str:
        return str(self.value("SELECT event_id FROM events WHERE seq = 1"))

    def events(self, after: int = 0, until: int = _LAST_SEQ) -> Iterator[Event]:
        sql = "SELECT * FROM events WHERE seq > ? AND seq <= ? ORDER BY seq"
        return map(Event._make, self.tuples(sql, (after, until)))

    def first_since(self, time_us: int, after: int) -> int | None:
        """Later events may well be older, as those of an import are."""
        sql = "SELECT seq FROM events WHERE seq > ? AND time_us >= ? ORDER BY seq LIMIT 1"
        seq: int | None = self.value(sql, (after, time_us))
        return seq

    def event(self, seq: int) -> Event | None:
        return next(self.events(seq - 1, seq), None)

    def events_of_call(self, id: int) -> list[Event]:
        """Those that made or changed a row of `protokoll`."""
        seqs = self.value("SELECT event_seqs FROM calls WHERE id = ?", (id,))
        return list(filter(None, map(self.event, map(int, seqs.split(","))))) if seqs else []

    def content(self, digest: str) -> Content | None:
        """None once it is erased."""
        row = self.first("SELECT * FROM contents WHERE digest = ?", (digest,))
        return Content._make(row) if row else None

    def short_texts(self, digests: list[str]) -> dict[str, Content]:
        """Those among the contents, in one look-up."""
        found = self.tuples(_SHORT_TEXTS, (msgspec.json.encode(digests).decode(),))
        return {row[0]: Content._make(row) for row in found}

    def text(self, digest: str) -> Content | None:
        """The content or, if a secret was erased from it, what took its place."""
        content = self.content(digest)
        if not content and (replacement := self.replacement(digest)):
            return self.text(replacement)
        return content

    def replacement(self, digest: str) -> str | None:
        found: str | None = self.value("SELECT digest FROM replacements WHERE was = ?", (digest,))
        return found
