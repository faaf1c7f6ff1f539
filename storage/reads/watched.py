"""What the journal knows about the calls that a mirror has watched."""

from collections.abc import Iterator

import msgspec

from storage.file_state import HeadFact, RefFact, State, path_of
from storage.projections.files import read_state
from storage.reader import Reader

_CALL = "FROM calls WHERE origin_seq = (SELECT seq FROM events WHERE event_id = ?)"
_OF_ITS_EVENTS = """SELECT MIN(json_extract(facts, ?2)) FROM events
    WHERE seq IN (SELECT value FROM json_each('[' || (SELECT event_seqs FROM calls WHERE id = ?1) || ']'))"""
_LOST_AFTER = """SELECT before_state FROM file_changes WHERE call_id > ? AND changed AND before_digest IS NULL
    AND json_extract(before_state, '$.kind') = 'file' AND json_extract(after_state, '$.kind') = 'absent'"""
_EXPIRED = """WITH held (digest, timestamp, ignored) AS (
        SELECT before_digest, timestamp, ignored FROM file_changes
        UNION ALL SELECT after_digest, timestamp, ignored FROM file_changes)
    SELECT digest FROM held WHERE digest IN (SELECT digest FROM contents)
    GROUP BY digest HAVING MIN(ignored) AND MAX(timestamp) < ?"""


def is_latest_call(reader: Reader, event_id: str) -> bool:
    """Whether the call that began with this event is its session's latest."""
    later = (
        "SELECT 1 FROM calls AS later NOT INDEXED WHERE later.id > calls.id AND later.session_id IS calls.session_id"
    )
    return bool(reader.value(f"SELECT NOT EXISTS ({later}) {_CALL}", (event_id,)))


def may_have_run(reader: Reader, event_id: str) -> bool:
    return reader.value(f"SELECT status {_CALL}", (event_id,)) not in (None, "rejected", "blocked")


def paths_since(reader: Reader, event_id: str) -> Iterator[str]:
    """Those that a call or an undo has touched, from this event on."""
    sql = """SELECT file_path FROM file_changes
        WHERE origin_seq >= (SELECT seq FROM events WHERE event_id = ?) AND changed IS NOT 0"""
    return (path_of(path) for (path,) in reader.tuples(sql, (event_id,)))


def was_watched(reader: Reader, call_id: int) -> bool | None:
    """From its start to its end. None for a call whose words tell all, and for one from before there were mirrors."""
    watched = reader.value(_OF_ITS_EVENTS, (call_id, "$.files.watched"))
    return None if watched is None else bool(watched)


def moved_head(reader: Reader, call_id: int) -> HeadFact | None:
    fact = reader.value(_OF_ITS_EVENTS, (call_id, "$.files.head"))
    return msgspec.json.decode(fact, type=HeadFact) if fact else None


def moved_refs(reader: Reader, call_id: int) -> list[RefFact]:
    return msgspec.json.decode(reader.value(_OF_ITS_EVENTS, (call_id, "$.files.refs")) or "[]", type=list[RefFact])


def lost_after(reader: Reader, call_id: int) -> list[State]:
    """The files that this call and later ones have removed, and that were not saved."""
    return [read_state(text) for (text,) in reader.tuples(_LOST_AFTER, (call_id - 1,))]


def creation_by_session(reader: Reader, session: str | None, path: str) -> str | None:
    """The timestamp of the session's latest call that brought the path into being."""
    sql = """SELECT MAX((SELECT timestamp FROM calls WHERE id = call_id))
        FROM file_changes INDEXED BY file_changes_by_path
        WHERE file_path = ? AND session_id IS ? AND changed AND json_extract(before_state, '$.kind') = 'absent'"""
    time: str | None = reader.value(sql, (path, session))
    return time


def expired_contents(reader: Reader, before: str) -> Iterator[str]:
    """Those that only ignored files have had, and none since this timestamp."""
    return (digest for (digest,) in reader.tuples(_EXPIRED, (before,)))


def output_of(reader: Reader, call_id: int) -> str:
    """The call's stored answer, as JSON; empty if there is none."""
    digest = reader.value("SELECT response_digest FROM calls WHERE id = ?", (call_id,))
    content = digest and reader.text(digest)
    return content.plain().decode(errors="replace") if content else ""


def error_of(reader: Reader, call_id: int) -> str:
    """All texts in the answer of a call that failed."""
    if reader.value("SELECT status FROM calls WHERE id = ?", (call_id,)) != "failed":
        return ""
    sql = "SELECT group_concat(value, char(10)) FROM json_tree(IIF(json_valid(?1), ?1, 'null')) WHERE type = 'text'"
    return str(reader.value(sql, (output_of(reader, call_id),)) or "")
