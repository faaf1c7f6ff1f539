"""`sessions`: the folder that each session started in."""

from sqlite3 import Connection

from storage.clock import timestamp
from storage.projections.projection import Entry, Projection

SCHEMA = ("CREATE TABLE sessions (session_id TEXT PRIMARY KEY, project TEXT, started_at TEXT NOT NULL) WITHOUT ROWID",)


def fold(db: Connection, entry: Entry) -> None:
    session, project = entry.facts.get("session"), entry.facts.get("project")
    if session and project:
        db.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?)", (session, project, timestamp(entry.time_us)))


def project_of(db: Connection, entry: Entry, session: str | None = None) -> str | None:
    session = session or entry.facts.get("session")
    known = db.execute("SELECT project FROM sessions WHERE session_id = ?", (session,)).fetchone()
    return known[0] if known else entry.facts.get("project")


PROJECTION = Projection(1, SCHEMA, fold)
