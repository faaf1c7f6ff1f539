"""When files last changed, for the rules that ask."""

from storage.reader import Reader


def count(reader: Reader, session: str | None) -> int:
    """The session's editing calls."""
    return int(reader.value("SELECT COUNT(*) FROM edits WHERE session_id = ?", (session or "",)))


def latest_changing_calls(reader: Reader, session: str | None, most: int) -> list[int]:
    sql = "SELECT call_id FROM edits WHERE session_id = ? AND changed ORDER BY call_id DESC LIMIT ?"
    return [id for (id,) in reader.tuples(sql, (session or "", most))]


def last_change(reader: Reader, scope: str, place: str) -> str | None:
    """Its timestamp."""
    time: str | None = reader.value("SELECT timestamp FROM last_changes WHERE scope = ? AND place = ?", (scope, place))
    return time
