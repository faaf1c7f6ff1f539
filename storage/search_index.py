"""The search index: which rows may contain a text.

It is a file of its own beside the journal, so that hooks never wait for it, and a mere cache: whoever searches
brings it up to date, and whatever is wrong with it is mended by deleting it.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from storage import fold
from storage.disk import file_lock, open_private
from storage.errors import JournalError, journal_errors
from storage.filters import Condition
from storage.reader import Reader, connect
from storage.search import Query, folded, text_of

_VERSION = f"1-{fold.VERSION}"
BATCH_EVENTS, _PATIENCE_SECONDS, _MAX_TRIGRAMS = 2000, 60, 60

# A row that changes is indexed again as a new document. Its old one can only add a candidate, which is then checked.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS position (id INTEGER PRIMARY KEY, version TEXT, seq INTEGER, hash TEXT);
    CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, call_id INTEGER NOT NULL);
    CREATE VIRTUAL TABLE IF NOT EXISTS trigrams
        USING fts5 (text, content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1')"""
_CHANGED_ROWS = """SELECT id, request, response FROM protokoll WHERE id IN (
    SELECT id FROM calls WHERE origin_seq > :after AND origin_seq <= :until AND changed_seq = origin_seq
    UNION ALL SELECT id FROM calls WHERE changed_seq > :after AND changed_seq <= :until AND changed_seq > origin_seq)"""
_CANDIDATES = """SELECT json_group_array(call_id) FROM trigrams JOIN documents ON id = trigrams.rowid
    WHERE trigrams MATCH ?"""

Progress = Callable[[Sequence[int]], Iterable[int]]


class Unavailable(Exception):
    """The disk is full or read-only, or this SQLite has no FTS5 with trigrams."""


class _Outdated(Exception):
    """The index was made from another journal or by another version."""


def purge(journal: Path) -> None:
    """Call it before an erasure, in case that is interrupted, and after it. The next search indexes what is left."""
    with journal_errors(journal), _lock(journal):
        for leftover in ("", "-journal"):
            Path(f"{_path(journal)}{leftover}").unlink(missing_ok=True)


def condition(reader: Reader, query: Query, progress: Progress = iter) -> Condition:
    """SQL that every matching row meets, and few others. Not within a snapshot, which may still hold erased text."""
    trigrams = dict.fromkeys(term[at : at + 3] for term in query.terms for at in range(len(term) - 2))
    if not trigrams:
        return query.portable_condition()
    match = " ".join('"{}"'.format(each.replace('"', '""')) for each in list(trigrams)[:_MAX_TRIGRAMS])
    ids = _mending(reader, lambda: _look_up(reader, match, progress))
    # With the plus, SQLite walks the rows in order of time and stops at the limit, instead of reading all to sort them.
    return "+id IN (SELECT value FROM json_each(:ids))", {"ids": ids}


def bring_up_to_date(reader: Reader) -> None:
    _mending(reader, lambda: _look_up(reader, '""', iter))


def _mending(reader: Reader, use: Callable[[], str]) -> str:
    try:
        try:
            return use()
        except (_Outdated, sqlite3.DatabaseError):
            purge(reader.path)
            return use()
    except (_Outdated, sqlite3.Error, OSError, JournalError) as error:
        raise Unavailable(f"{_path(reader.path)} cannot be used ({error.__cause__ or error})") from error


def _look_up(reader: Reader, match: str, progress: Progress) -> str:
    """The lock is given up between batches, so that a purge need not wait for a long first run."""
    last = fold.position(reader)
    with _opened(reader.path) as db:
        batch_ends = range(_position(db, reader) + BATCH_EVENTS, last, BATCH_EVENTS)
    for until in progress(batch_ends) if batch_ends else ():
        with _opened(reader.path) as db:
            _catch_up(db, reader, until)
    with _opened(reader.path) as db:
        _catch_up(db, reader, last)
        return str(db.execute(_CANDIDATES, (match,)).fetchone()[0])


def _position(db: sqlite3.Connection, reader: Reader) -> int:
    """The last event that is indexed."""
    known = db.execute("SELECT version, seq, hash FROM position").fetchone()
    if not known:
        return 0
    version, seq, hash = known
    if version != _VERSION or hash != reader.value("SELECT hash FROM events WHERE seq = ?", (seq,)):
        raise _Outdated
    return int(seq)


def _catch_up(db: sqlite3.Connection, reader: Reader, until: int) -> None:
    after = _position(db, reader)
    if after >= until:
        return
    with db:
        db.execute("BEGIN")
        for id, request, response in reader.tuples(_CHANGED_ROWS, {"after": after, "until": until}):
            document = db.execute("INSERT INTO documents (call_id) VALUES (?)", (id,)).lastrowid
            db.execute(
                "INSERT INTO trigrams (rowid, text) VALUES (?, ?)", (document, folded(text_of(request, response)))
            )
        hash = reader.value("SELECT hash FROM events WHERE seq = ?", (until,))
        db.execute("REPLACE INTO position VALUES (1, ?, ?, ?)", (_VERSION, until, hash))


@contextmanager
def _opened(journal: Path) -> Iterator[sqlite3.Connection]:
    with _lock(journal):
        os.close(open_private(_path(journal)))
        with closing(connect(_path(journal), "rw", 0)) as db:
            db.executescript(_SCHEMA)
            yield db


def _lock(journal: Path) -> AbstractContextManager[int]:
    return file_lock(journal.with_name("search.lock"), _PATIENCE_SECONDS)


def _path(journal: Path) -> Path:
    return journal.with_name("search.db")
