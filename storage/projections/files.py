"""`file_versions`, the view `file_backup_history` on it, and `file_changes`: what each call did to each path."""

from itertools import count
from sqlite3 import Connection
from typing import NamedTuple

import msgspec

from storage.clock import timestamp
from storage.event import decode
from storage.file_state import FilesFact, State
from storage.format1 import assistant_of
from storage.projections.calls import call_id
from storage.projections.projection import Entry, Projection, insert_row, update_row

_HISTORY = """VIEW file_backup_history AS SELECT
    id, file_path, {} AS file_content, content_hash, version, file_size, changed_at, reason,
    host, session_id, tool_use_id, file_mode FROM file_versions"""

SCHEMA = (
    """CREATE TABLE file_versions (
        id INTEGER PRIMARY KEY, file_path TEXT NOT NULL, version INTEGER NOT NULL, content_hash TEXT NOT NULL,
        file_size INTEGER NOT NULL, changed_at TEXT NOT NULL, reason TEXT NOT NULL,
        host TEXT, session_id TEXT, tool_use_id TEXT, call_id INTEGER, file_mode INTEGER, uid INTEGER, gid INTEGER,
        origin_seq INTEGER NOT NULL, origin_item INTEGER NOT NULL, changed_seq INTEGER NOT NULL)""",
    "CREATE UNIQUE INDEX file_versions_by_path ON file_versions (file_path, version)",
    "CREATE INDEX file_versions_by_origin ON file_versions (origin_seq)",
    # `changed` is NULL until both states are known. `seq` is that of the latest event about the row.
    """CREATE TABLE file_changes (
        id INTEGER PRIMARY KEY, file_path TEXT NOT NULL, call_id INTEGER, session_id TEXT, tool_use_id TEXT,
        timestamp TEXT NOT NULL, origin_seq INTEGER NOT NULL, seq INTEGER NOT NULL, changed INTEGER, undone_by TEXT,
        before_state TEXT, before_digest TEXT, before_version INTEGER,
        after_state TEXT, after_digest TEXT, after_version INTEGER, ignored INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX file_changes_by_call ON file_changes (call_id, file_path)",
    "CREATE INDEX file_changes_by_origin ON file_changes (origin_seq)",
    "CREATE INDEX file_changes_by_path ON file_changes (file_path)",
    "CREATE INDEX file_changes_by_session ON file_changes (session_id, seq) WHERE changed",
    "CREATE TABLE secret_contents (digest TEXT PRIMARY KEY) WITHOUT ROWID",
    # `is_ignored`: no file has had the content but those that Git ignores
    "CREATE TABLE file_contents (digest TEXT PRIMARY KEY, is_ignored INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE INDEX ignored_changes ON file_changes (file_path) WHERE ignored",
    # SQLite alone cannot decompress, and a view that names an unknown function fails as a whole.
    f"CREATE {_HISTORY.format('NULL')}",
)

REASONS = {"before": "{} Pre-Hook Backup", "after": "{} Post-Hook Backup", "staged": "Staged in Git"}
_STAGES = ("staged", "before", "found", "after")
_TITLES = {"claude": "Claude Code"}  # as the old scripts' rows have it
_LATEST = """SELECT version, content_hash, origin_seq FROM file_versions WHERE file_path = ?
    ORDER BY version DESC LIMIT 1"""
_EQUAL_VERSION = "SELECT version FROM file_versions WHERE file_path = ? AND content_hash = ? ORDER BY version DESC"
_SIGHTING = """SELECT json_extract(facts, '$.files.seen_us'), seq > (SELECT origin_seq FROM calls WHERE id = ?2)
    FROM events WHERE seq = ?1"""
_CHANGE = """SELECT id, timestamp, before_state, after_version FROM file_changes INDEXED BY file_changes_by_call
    WHERE call_id IS ? AND file_path = ? AND (call_id IS NOT NULL OR tool_use_id = ?)"""
_LATER_VERSION = "SELECT MIN(version) FROM file_versions WHERE file_path = ? AND version >= ? AND content_hash = ?"
_WAS_IGNORED = "SELECT ignored FROM file_changes WHERE file_path = ? ORDER BY id DESC LIMIT 1"
# Git is not asked about a file that a call names. It stays ignored if it has been.
_NOTE_CONTENT = """INSERT INTO file_contents VALUES (:digest, CASE WHEN :unnamed THEN :ignored
        ELSE EXISTS (SELECT 1 FROM file_changes INDEXED BY ignored_changes WHERE file_path = :path AND ignored) END)
    ON CONFLICT (digest) DO UPDATE SET is_ignored = 0 WHERE is_ignored AND NOT excluded.is_ignored"""
_BEGUN_BY = """SELECT id, session_id, tool_use_id FROM calls
    WHERE origin_seq = (SELECT seq FROM events WHERE event_id = ?)"""
_UNCHANGED = "UPDATE file_changes SET changed = 0 WHERE call_id = ? AND changed IS NULL AND"
_INHERIT_SECRECY = "INSERT OR IGNORE INTO secret_contents SELECT ?2 FROM secret_contents WHERE digest = ?1"

read_state = msgspec.json.Decoder(State).decode


def expose_contents(db: Connection) -> None:
    """Fill `file_backup_history.file_content` for this connection. An erased content stays NULL."""
    db.create_function("audit_decode", 2, decode, deterministic=True)
    content = "(SELECT audit_decode(codec, data) FROM contents WHERE digest = content_hash)"
    db.execute("DROP VIEW IF EXISTS temp.file_backup_history")
    db.execute(f"CREATE TEMP {_HISTORY.format(content)}")


def fold(db: Connection, entry: Entry) -> None:
    files = entry.facts.get("files")
    if not files or files.keys() <= {"watched", "head", "refs"}:
        return
    rows = _Rows(db, entry, files)
    for stage, add in zip(_STAGES, (rows.add_staged, rows.add_before, rows.add_found, rows.add_after), strict=True):
        for state in msgspec.convert(files.get(stage, ()), list[State]):
            add(state)
    if files.get("rest_unchanged"):
        db.execute(f"{_UNCHANGED} json_extract(before_state, '$.place') IS NULL", (call_id(db, entry),))
    if paths := files.get("unchanged"):
        call = call_id(db, entry)
        db.executemany(f"{_UNCHANGED} file_path = ?", ((call, path) for path in paths))
    secrets = (item for stage in (*_STAGES, "held") for item in files.get(stage, ()) if item.get("secret"))
    db.executemany("INSERT OR IGNORE INTO secret_contents VALUES (:digest)", secrets)
    ignored = (item for item in files.get("held", ()) if item.get("ignored"))
    db.executemany("INSERT OR IGNORE INTO file_contents VALUES (:digest, 1)", ignored)
    if undone := files.get("undone"):
        _mark_undone(db, undone, files["operation"], files.get("undone_paths"))


def begun_by(db: Connection, event_id: str) -> tuple[int, str | None, str | None] | None:
    """The id, the session and the client's id of the call that began with this event."""
    row: tuple[int, str | None, str | None] | None = db.execute(_BEGUN_BY, (event_id,)).fetchone()
    return row


def _mark_undone(db: Connection, seqs: list[int], operation: str, paths: list[str] | None) -> None:
    """Where an undo is itself taken back, what it had undone stands again."""
    named = "origin_seq IN (SELECT value FROM json_each(:seqs))"
    meant = "(:paths = 'null' OR file_path IN (SELECT value FROM json_each(:paths)))"
    undos = f"SELECT tool_use_id FROM file_changes WHERE call_id IS NULL AND {named}"
    values = {"seqs": msgspec.json.encode(seqs).decode(), "paths": msgspec.json.encode(paths).decode(), "by": operation}
    db.execute(f"UPDATE file_changes SET undone_by = NULL WHERE undone_by IN ({undos}) AND {meant}", values)
    db.execute(f"UPDATE file_changes SET undone_by = :by WHERE {named} AND {meant}", values)


class _Known(NamedTuple):
    id: int
    timestamp: str
    before_state: str | None
    after_version: int | None


class _Sighting(NamedTuple):
    """When a mirror saw the states of an earlier event."""

    before_us: int
    after_us: int
    is_since_the_call_began: bool  # by the journal's order, which no clock can upset

    def spans(self, time_us: int) -> bool:
        return self.before_us < time_us < self.after_us

    def follows(self, time_us: int) -> bool:
        return self.spans(time_us) or (self.is_since_the_call_began and time_us < self.after_us)


class _Rows:
    """Writes the rows of one event."""

    def __init__(self, db: Connection, entry: Entry, files: FilesFact) -> None:
        self._db, self._entry, self._time, self._items = db, entry, timestamp(entry.time_us), count()
        self._operation = files.get("operation")
        self._call = {
            "call_id": call_id(db, entry),
            "session_id": entry.facts.get("session"),
            "tool_use_id": self._operation or next((call.get("id") for call in entry.facts.get("calls", ())), None),
            "origin_seq": entry.seq,
        }
        self._seen_us = dict(zip(("before", "after"), files.get("seen_us", ()), strict=False))
        self._sightings: dict[int, _Sighting | None] = {entry.seq: None}
        self._is_late = "call" in files
        if row := self._is_late and begun_by(db, files["call"]):
            self._call |= zip(("call_id", "session_id", "tool_use_id"), row, strict=True)

    def add_staged(self, state: State) -> None:
        self._version(state, "staged", self._time)

    def add_before(self, state: State) -> None:
        self._keep_local(state)
        if not self._known(state):
            version = None if state.tentative else self._version(state, "before", self._time)
            self._add(state, _columns("before", state, version))

    def add_found(self, state: State) -> None:
        self._keep_local(state)
        if known := self._known(state):
            columns = _columns("before", state, self._version(state, "before", self._time))
            update_row(self._db, "file_changes", known.id, columns)

    def add_after(self, state: State) -> None:
        self._keep_local(state)
        id, started, saved, left = self._known(state) or (None, None, None, None)
        before = read_state(saved) if saved else None
        news: dict[str, object] = {"changed": not (before and before.equals(state)), "seq": self._entry.seq}
        if before and before.tentative and news["changed"]:
            news["before_version"] = self._version(before, "before", started)
        if before and not before.secret and state.digest:  # then it can only be secret as a copy, and stays one
            self._db.execute(_INHERIT_SECRECY, (before.digest, state.digest))
        version = None
        if self._is_late and left:  # a formatter's work, which the next call may have saved already
            del news["seq"]
            (version,) = self._db.execute(_LATER_VERSION, (state.path, left, state.digest)).fetchone()
        news |= _columns("after", state, version or self._version(state, "after", self._time))
        if id:
            update_row(self._db, "file_changes", id, news)
        else:
            self._add(state, news)

    def _known(self, state: State) -> _Known | None:
        row = self._db.execute(_CHANGE, (self._call["call_id"], state.path, self._operation)).fetchone()
        return _Known(*row) if row else None

    def _keep_local(self, state: State) -> None:
        """What an undo does to an ignored file is no more for the server than what the call did."""
        if self._operation:
            state.ignored = bool((self._db.execute(_WAS_IGNORED, (state.path,)).fetchone() or [0])[0])
        if state.digest:
            values = {"digest": state.digest, "path": state.path, "unnamed": state.unnamed, "ignored": state.ignored}
            self._db.execute(_NOTE_CONTENT, values)

    def _add(self, state: State, columns: dict[str, object]) -> None:
        row = {"file_path": state.path, "timestamp": self._time, "seq": self._entry.seq, "ignored": state.ignored}
        insert_row(self._db, "file_changes", self._call | row | columns)

    def _version(self, state: State, stage: str, time: str | None) -> int | None:
        """The number of the version with this content: the file's latest, or a new one.

        Where calls overlap, a state may be older than the latest version, and then must not follow it if that can be
        helped. It keeps the number that it has, and what a call saw of another's unfinished work gets none.
        """
        if state.kind != "file" or not state.digest:
            return None
        version: int
        version, latest, seq = self._db.execute(_LATEST, (state.path,)).fetchone() or (0, None, None)
        if latest == state.digest:
            return version
        seen_us = self._seen_us.get(stage)
        if seq and seen_us and (other := self._sighting(seq)) and other.follows(seen_us):
            if equal := self._db.execute(_EQUAL_VERSION, (state.path, state.digest)).fetchone():
                return int(equal[0])
            if state.unnamed and other.spans(seen_us):
                return None
        return self._add_version(state, version + 1, stage, time)

    def _sighting(self, seq: int) -> _Sighting | None:
        if seq not in self._sightings:
            times, is_since = self._db.execute(_SIGHTING, (seq, self._call["call_id"])).fetchone()
            self._sightings[seq] = times and _Sighting._make((*msgspec.json.decode(times), is_since))
        return self._sightings[seq]

    def _add_version(self, state: State, version: int, stage: str, time: str | None) -> int:
        row = {
            "file_path": state.path,
            "version": version,
            "content_hash": state.digest,
            "file_size": state.size,
            "changed_at": time,
            "reason": self._reason(stage),
            "host": self._entry.facts.get("host"),
            "file_mode": state.mode,
            "uid": state.uid,
            "gid": state.gid,
            "origin_item": next(self._items),
            "changed_seq": self._entry.seq,
        }
        insert_row(self._db, "file_versions", self._call | row)
        return version

    def _reason(self, stage: str) -> str:
        if self._operation:
            return f"{stage.capitalize()} audit {self._operation.partition('-')[0]}"
        assistant = assistant_of(self._entry.facts)
        return REASONS[stage].format(_TITLES.get(assistant, assistant.capitalize()))


def _columns(stage: str, state: State, version: int | None) -> dict[str, object]:
    text = msgspec.json.encode(state).decode()
    return {f"{stage}_state": text, f"{stage}_digest": state.digest, f"{stage}_version": version}


PROJECTION = Projection(5, SCHEMA, fold)
