"""Which files calls have touched."""

from storage.filters import among, with_ids
from storage.reader import Reader, Row, Source

_CHANGED = """SELECT file_path AS path, call_id, before_version AS from_version, after_version AS to_version,
    CASE 'absent' WHEN json_extract(before_state, '$.kind') THEN 'created'
        WHEN json_extract(after_state, '$.kind') THEN 'deleted' ELSE 'edited' END AS change
    FROM file_changes WHERE changed AND {} ORDER BY id"""
_IMPORTED = """SELECT edited_path AS path, id AS call_id, NULL AS from_version, NULL AS to_version FROM calls
    WHERE edited_path IS NOT NULL AND status = 'completed' AND {}"""
_SHIPPED = """SELECT file_path AS path, session_id, tool_use_id, version AS to_version,
    (SELECT MAX(version) FROM file_backup_history AS earlier
        WHERE file_path = saved.file_path AND host = saved.host AND version < saved.version) AS from_version
    FROM file_backup_history AS saved WHERE reason LIKE :after AND {} AND {} ORDER BY id"""
_FILES = """SELECT file_path AS path, COUNT(*) AS versions, MAX(changed_at) AS changed_at FROM file_backup_history
    WHERE INSTR(LOWER(file_path), :part) GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT {:d} OFFSET {:d}"""


def by_calls(source: Source, calls: list[Row]) -> list[Row]:
    """Rows of `path`, `call_id`, `from_version` and `to_version`. An imported edit has no versions.

    What the journal has saved also has `change`.
    """
    ids = [call["id"] for call in calls]
    imported = list(source.rows(_IMPORTED.format(with_ids(ids)[0])))
    if isinstance(source, Reader):
        return [*source.rows(_CHANGED.format(with_ids(ids, "call_id")[0])), *imported]
    known = {(call["session_id"], call["tool_use_id"]): call["id"] for call in calls if call["tool_use_id"]}
    sessions, uses = among("session_id", {each for each, _ in known}), among("tool_use_id", {id for _, id in known})
    saved = source.rows(_SHIPPED.format(sessions[0], uses[0]), sessions[1] | uses[1] | {"after": "%Post-Hook%"})
    shipped = [row | {"call_id": known.get((row["session_id"], row["tool_use_id"]))} for row in saved]
    return [row for row in shipped if row["call_id"]] + imported


def saved_files(source: Source, part: str, skip: int, most: int) -> list[Row]:
    """Those with `part` in their path, the last changed first: rows of `path`, `versions` and `changed_at`."""
    return list(source.rows(_FILES.format(most, skip), {"part": part.lower()}))
