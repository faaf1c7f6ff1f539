"""What the workflow rules look up: `edits`, `last_changes`, and the index of the calls that requirements need."""

from sqlite3 import Connection

from storage.call_facts import CallFact
from storage.clock import timestamp
from storage.format1 import kind_of
from storage.projections.files import begun_by
from storage.projections.projection import Entry, Projection

SCHEMA = (
    # `changed` is false for an editing tool that is known to have left the bytes as they were.
    """CREATE TABLE edits (
        session_id TEXT, call_id INTEGER, changed INTEGER NOT NULL, PRIMARY KEY (session_id, call_id)) WITHOUT ROWID""",
    """CREATE TABLE last_changes (
        scope TEXT, place TEXT, timestamp TEXT NOT NULL, PRIMARY KEY (scope, place)) WITHOUT ROWID""",
    # These two depend on contents and configuration, so the rules fill them. The fold only empties them.
    "CREATE TABLE evidence (need TEXT, key TEXT, timestamp TEXT NOT NULL, PRIMARY KEY (need, key)) WITHOUT ROWID",
    "CREATE TABLE evidence_cursors (need TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID",
)


_CALLS_OF_EVENT = """
    SELECT calls.id, kind, status, COALESCE(calls.session_id, ''), COALESCE(project, ''), calls.timestamp,
        EXISTS (SELECT 1 FROM file_changes WHERE call_id = calls.id
            AND changed AND NOT ignored AND json_extract(after_state, '$.by_product') IS NULL),
        kind = 'edit' AND EXISTS (SELECT 1 FROM file_changes WHERE call_id = calls.id
            AND NOT changed AND before_digest IS NOT NULL)
    FROM (
        SELECT id FROM calls WHERE origin_seq = ?1
        UNION ALL SELECT id FROM calls WHERE changed_seq = ?1 AND changed_seq > origin_seq
        UNION ALL SELECT ?2) CROSS JOIN calls USING (id)"""
# One row at a time: a statement that writes several needs a journal of its own, which is slow in a long savepoint.
_NOTE_CHANGE = """INSERT INTO last_changes VALUES (?1, ?2, ?3)
    ON CONFLICT (scope, place) DO UPDATE SET timestamp = ?3 WHERE timestamp < ?3"""
# An undo or a restore belongs to no session, so it counts wherever its files lie.
_NOTE_OPERATION = """UPDATE last_changes SET timestamp = :time WHERE timestamp < :time AND (scope = 'all'
    OR scope = 'project' AND instr(:path, place || '/') = 1
    OR scope = 'session' AND place IN (SELECT session_id FROM sessions WHERE instr(:path, project || '/') = 1))"""


def fold(db: Connection, entry: Entry) -> None:
    if entry.facts.get("erased"):
        db.execute("DELETE FROM evidence")
        db.execute("DELETE FROM evidence_cursors")
    files = entry.facts.get("files", {})
    if "operation" in files and files.get("after"):
        db.execute(_NOTE_OPERATION, {"time": timestamp(entry.time_us), "path": files["after"][0]["path"]})
    elif "after" in files or any(map(_has_edited, entry.facts.get("calls", ()))):
        _note_edits(db, entry)


def _note_edits(db: Connection, entry: Entry) -> None:
    """An editing tool counts even where no versions were saved, as for imported calls and excluded files."""
    begun = entry.facts.get("files", {}).get("call")
    earlier = begun and begun_by(db, begun)
    calls = db.execute(_CALLS_OF_EVENT, (entry.seq, earlier[0] if earlier else None))
    for id, kind, status, session, project, started, differs, is_same in calls:
        if differs or (kind, status) == ("edit", "completed"):
            changed = bool(differs or not is_same)
            db.execute("REPLACE INTO edits VALUES (?, ?, ?)", (session, id, changed))
            if changed:
                places = {"session": session, "project": project, "all": ""}
                db.executemany(_NOTE_CHANGE, [(*place, started) for place in places.items()])


def _has_edited(call: CallFact) -> bool:
    return call["status"] == "completed" and kind_of(call) == "edit"


PROJECTION = Projection(3, SCHEMA, fold)
