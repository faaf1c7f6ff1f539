"""The search index: which rows may contain a text.

It is a file of its own beside the journal, so that hooks never wait for it, and a mere cache: whoever searches
brings it up to date, and whatever is wrong with it is mended by deleting it.

It lists the rows of each word, and finds the words that contain a text by their trigrams. Trigrams of all the
text would take three times as long to index.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from storage import fold
from storage.disk import file_lock, open_private
from storage.errors import JournalError, journal_errors
from storage.event import ERASURE
from storage.filters import ANY_ROW, Condition
from storage.parallel import in_parallel
from storage.reader import Reader, connect
from storage.search import Query, folded, text_of

BATCH_EVENTS, _PATIENCE_SECONDS, _MAX_WORDS, _MAX_TRIGRAMS = 4000, 60, 8, 20
_FEW_HITS = 10_000

# A word is a run of letters, digits and whatever is not ASCII, as for the tokenizer `ascii`.
_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_LONE_SIGNS = _SIGNS.translate(None, b"<=>")  # folding joins these three with a combining stroke
_WITHOUT_SIGNS, _WITHOUT_LONE_SIGNS = (bytes.maketrans(signs, b" " * len(signs)) for signs in (_SIGNS, _LONE_SIGNS))

# A row that changes is indexed again as a new document. Its old one can only add a candidate, which is then checked.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS position (id INTEGER PRIMARY KEY, version TEXT, seq INTEGER, hash TEXT);
    CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, call_id INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS words (id INTEGER PRIMARY KEY, word TEXT NOT NULL UNIQUE);
    CREATE VIRTUAL TABLE IF NOT EXISTS texts
        USING fts5 (text, content = '', detail = none, columnsize = 0, tokenize = 'ascii');
    CREATE VIRTUAL TABLE IF NOT EXISTS spellings
        USING fts5 (word, content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1')"""
_CHANGED_ROWS = """SELECT id, (SELECT data FROM contents WHERE digest = request_digest),
    (SELECT data FROM contents WHERE digest = response_digest) FROM calls WHERE id IN (
    SELECT id FROM calls WHERE origin_seq > :after AND origin_seq <= :until AND changed_seq = origin_seq
    UNION ALL SELECT id FROM calls WHERE changed_seq > :after AND changed_seq <= :until AND changed_seq > origin_seq)"""
_ERASURE_SINCE = "SELECT 1 FROM events WHERE seq > ? AND type = ?"
_WITH_WORD = "SELECT rowid AS rowid FROM texts WHERE texts MATCH ?"
_WITH_PART_OF_WORD = """SELECT texts.rowid AS rowid
    FROM spellings CROSS JOIN words ON id = spellings.rowid CROSS JOIN texts
    WHERE spellings MATCH ? AND INSTR(words.word, ?) AND texts MATCH '"' || words.word || '"' """
_LAST_IDS = "SELECT (SELECT COALESCE(MAX(id), 0) FROM documents), (SELECT COALESCE(MAX(id), 0) FROM words)"
_DOCUMENTS = "SELECT json_group_array(rowid), COUNT(*) FROM ({})"
_CANDIDATES = "SELECT json_group_array(call_id) FROM json_each(?) CROSS JOIN documents ON documents.id = value"

Batch = tuple[int, int]  # after which event, and until which
Progress = Callable[[Sequence[Batch]], Iterable[Batch]]


class _Lookup(NamedTuple):
    """A query for documents."""

    sql: str
    values: tuple[str, ...]


class Unavailable(Exception):
    """The disk is full or read-only, or this SQLite has no FTS5 with trigrams."""


class _Outdated(Exception):
    """The index was made from another journal or by another version, or text was erased meanwhile."""


def purge(journal: Path) -> None:
    """Call it before an erasure, in case that is interrupted, and after it. The next search indexes what is left."""
    with journal_errors(journal), _lock(journal):
        for leftover in ("", "-journal"):
            Path(f"{_path(journal)}{leftover}").unlink(missing_ok=True)


def condition(reader: Reader, query: Query, progress: Progress = iter) -> Condition:
    """SQL that every matching row meets, and few others. Not within a snapshot, which may still hold erased text."""
    if not (lookups := [lookup for term in query.terms for lookup in _lookups(term)][:_MAX_WORDS]):
        return query.portable_condition()
    return _mending(reader, lambda: _look_up(reader, lookups, progress))


def bring_up_to_date(reader: Reader) -> None:
    _mending(reader, lambda: _look_up(reader, [_Lookup(_WITH_WORD, ('""',))], iter))


def _lookups(term: str) -> Iterator[_Lookup]:
    """The term may begin and end within a word. Such a part is left out where it is too short to narrow much."""
    first, *others = _spaced(term).split(" ")
    if trigrams := [f'"{first[at : at + 3]}"' for at in range(len(first) - 2)]:
        yield _Lookup(_WITH_PART_OF_WORD, (" ".join(trigrams[:_MAX_TRIGRAMS]), first))
    whole = [f'"{word}"' for word in others[:-1] if word]
    begun = [f'"{word}"*' for word in others[-1:] if len(word) > 1]
    if whole or begun:
        yield _Lookup(_WITH_WORD, (" ".join([*whole[:_MAX_WORDS], *begun]),))


def _spaced(text: str) -> str:
    return text.encode(errors="replace").translate(_WITHOUT_SIGNS).decode()


def _words_of(request: bytes | None, response: bytes | None) -> str:
    """Folding is slow, so what a text repeats goes first."""
    pieces = set(text_of(request, response).encode().translate(_WITHOUT_LONE_SIGNS).split())
    return _spaced(folded(b" ".join(pieces).decode()))


def _mending(reader: Reader, use: Callable[[], Condition]) -> Condition:
    try:
        try:
            return use()
        except (_Outdated, sqlite3.DatabaseError):
            purge(reader.path)
            return use()
    except (_Outdated, sqlite3.Error, OSError, JournalError) as error:
        raise Unavailable(f"{_path(reader.path)} cannot be used ({error.__cause__ or error})") from error


def _look_up(reader: Reader, lookups: list[_Lookup], progress: Progress) -> Condition:
    """The lock is given up between batches, so that a purge need not wait for a long first run."""
    (head, _), last = reader.head(), fold.position(reader)
    with _opened(reader.path) as db:
        batches = list(pairwise([*range(_position(db, reader), last, BATCH_EVENTS), last]))
    with in_parallel(partial(_texts, reader.path), batches, dict[int, str]) as texts:
        for after, until in progress(batches) if len(batches) > 1 else batches:
            _catch_up(reader, next(texts.in_order), after, until, read_since=head)
    with _opened(reader.path) as db:
        if _position(db, reader) < last:
            raise _Outdated
        return _candidates(db, lookups)


def _candidates(db: sqlite3.Connection, lookups: list[_Lookup]) -> Condition:
    sql = _DOCUMENTS.format(" INTERSECT ".join(lookup.sql for lookup in lookups))
    documents, hits = db.execute(sql, [value for lookup in lookups for value in lookup.values]).fetchone()
    last_document, _ = db.execute(_LAST_IDS).fetchone()
    if hits > max(last_document // 2, _FEW_HITS):  # then the rows are found sooner than listed
        return ANY_ROW
    (ids,) = db.execute(_CANDIDATES, (documents,)).fetchone()
    # With the plus, SQLite walks the rows in order of time and stops at the limit, instead of reading all to sort them.
    return "+id IN (SELECT value FROM json_each(:ids))", {"ids": ids}


def _position(db: sqlite3.Connection, reader: Reader) -> int:
    """The last event that is indexed."""
    known = db.execute("SELECT version, seq, hash FROM position").fetchone()
    if not known:
        return 0
    version, seq, hash = known
    if version != _version() or hash != reader.value("SELECT hash FROM events WHERE seq = ?", (seq,)):
        raise _Outdated
    return int(seq)


def _texts(journal: Path, batch: Batch) -> dict[int, str]:
    """The words of the rows that these events changed, by the rows' ids."""
    after, until = batch
    with closing(Reader.open(journal)) as reader:
        rows = reader.tuples(_CHANGED_ROWS, {"after": after, "until": until})
        return {id: _words_of(request, response) for id, request, response in rows}


def _catch_up(reader: Reader, texts: dict[int, str], after: int, until: int, read_since: int) -> None:
    with _opened(reader.path) as db, db:
        position = _position(db, reader)
        if position < after or reader.first(_ERASURE_SINCE, (read_since, ERASURE)):
            raise _Outdated
        if position < until:
            db.execute("BEGIN")
            _add(db, texts)
            hash = reader.value("SELECT hash FROM events WHERE seq = ?", (until,))
            db.execute("REPLACE INTO position VALUES (1, ?, ?, ?)", (_version(), until, hash))


def _add(db: sqlite3.Connection, texts: dict[int, str]) -> None:
    last_document, last_word = db.execute(_LAST_IDS).fetchone()
    db.execute("INSERT INTO documents (call_id) SELECT value FROM json_each(?)", (_as_json(list(texts)),))
    db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts.values(), last_document + 1))
    words = sorted(set(chain.from_iterable(text.split(" ") for text in texts.values())))
    db.execute("INSERT OR IGNORE INTO words (word) SELECT value FROM json_each(?)", (_as_json(words),))
    db.execute("INSERT INTO spellings (rowid, word) SELECT id, word FROM words WHERE id > ?", (last_word,))


def _as_json(values: Sequence[int | str]) -> str:
    return msgspec.json.encode(values).decode()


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


def _version() -> str:
    return f"2-{fold.version()}"
