"""`sessions`: the folder that each session started in."""

from sqlite3 import Connection

from storage.clock import timestamp
from storage.projections.projection import Entry, Projection

SCHEMA = ("CREATE TABLE sessions (session_id TEXT PRIMARY KEY, project TEXT, started_at TEXT NOT NULL) WITHOUT ROWID",)


def fold(db: Connection, entry: Entry) -> None:
    session, project = entry.facts.get("session"), entry.facts.get("project")
    if session and project and not _known_project(db, entry, session):
        db.execute("INSERT INTO sessions VALUES (?, ?, ?)", (session, project, timestamp(entry.time_us)))


def project_of(db: Connection, entry: Entry, session: str | None = None) -> str | None:
    return _known_project(db, entry, session or entry.facts.get("session", "")) or entry.facts.get("project")


def _known_project(db: Connection, entry: Entry, session: str) -> str | None:
    if session not in entry.projects:
        entry.projects.update(db.execute("SELECT session_id, project FROM sessions WHERE session_id = ?", (session,)))
    return entry.projects.get(session)


PROJECTION = Projection(1, SCHEMA, fold)
