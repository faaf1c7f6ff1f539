"""What `audit forget` has done: `forgotten_calls`, `replacements` of texts, and the `withheld_contents` of files."""

from sqlite3 import Connection

import msgspec

from storage.event import ERASURE
from storage.projections.projection import Entry, Projection

SCHEMA = (
    "CREATE TABLE forgotten_calls (id INTEGER PRIMARY KEY)",
    "CREATE TABLE replacements (was TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE withheld_contents (digest TEXT PRIMARY KEY) WITHOUT ROWID",
)

_REPOINT = """UPDATE {table} SET {column} = (SELECT digest FROM replacements WHERE was = {column}) {also}
    WHERE {column} IN (SELECT value FROM json_each(:replaced))"""
_REPOINTINGS = (
    _REPOINT.format(table="calls", column="request_digest", also=", changed_seq = :seq"),
    _REPOINT.format(table="calls", column="response_digest", also=", changed_seq = :seq"),
    _REPOINT.format(table="verdicts", column="reason_digest", also=""),
)


def fold(db: Connection, entry: Entry) -> None:
    if entry.type != ERASURE:
        return
    if origin := entry.facts.get("origin"):
        db.execute(
            "INSERT OR IGNORE INTO forgotten_calls SELECT id FROM calls WHERE origin_seq = ? AND origin_item = ?",
            origin,
        )
    for table in ("withheld_contents", "secret_contents"):
        db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?)", zip(entry.facts.get("withheld", ())))
    if replaced := entry.facts.get("replaced"):
        db.executemany("REPLACE INTO replacements VALUES (:was, :digest)", replaced)
        values = {"seq": entry.seq, "replaced": msgspec.json.encode([each["was"] for each in replaced]).decode()}
        for sql in _REPOINTINGS:
            db.execute(sql, values)


PROJECTION = Projection(1, SCHEMA, fold)
