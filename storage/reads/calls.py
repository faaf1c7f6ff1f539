"""What the journal knows about single prompts and calls."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from storage.call_facts import Status, input_in
from storage.reader import Parameters, Reader


class RecordedCall(NamedTuple):
    id: int
    timestamp: str
    assistant: str
    tool: str
    session: str | None
    project: str | None
    cwd: str | None
    request: bytes | None  # None once it is erased

    @property
    def input(self) -> Any:
        return input_in(self.request)


class Beginning(NamedTuple):
    id: int
    timestamp: str
    cwd: str | None


_RECORDED = """SELECT id, timestamp, assistant, tool_name, session_id, project, cwd, data
    FROM calls LEFT JOIN contents ON digest = request_digest WHERE {}"""
_LATEST_FAILURES = """SELECT id FROM (
        SELECT id, tool_name FROM calls WHERE session_id IS ? AND status = 'failed' ORDER BY id DESC LIMIT ?)
    WHERE tool_name = ?"""


def recorded_calls(reader: Reader, condition: str, parameters: Parameters = ()) -> Iterator[RecordedCall]:
    return map(RecordedCall._make, reader.tuples(_RECORDED.format(f"{condition} ORDER BY id"), parameters))


def with_id(reader: Reader, id: str) -> Iterator[RecordedCall]:
    return recorded_calls(reader, "tool_use_id = ?", (id,))


def count(reader: Reader) -> int:
    return int(reader.value("SELECT COUNT(*) FROM calls"))


def last_id(reader: Reader) -> int:
    return int(reader.value("SELECT MAX(id) FROM calls") or 0)


def shell_calls(reader: Reader, ids: range) -> Iterator[RecordedCall]:
    """Erased ones are not among them."""
    return recorded_calls(reader, "id >= ? AND id < ? AND +kind = 'run' AND data IS NOT NULL", (ids.start, ids.stop))


def status(reader: Reader, session: str | None, id: str) -> Status | None:
    found: Status | None = reader.value(
        "SELECT status FROM calls WHERE session_id IS ? AND tool_use_id = ?", (session, id)
    )
    return found


def beginning(reader: Reader, session: str | None, id: str | None, tool: str | None) -> Beginning | None:
    sql = f"SELECT id, timestamp, cwd FROM calls WHERE {_meant(id)} AND tool_use_id IS :id ORDER BY id"
    row = reader.first(sql, {"session": session, "id": id, "tool": tool})
    return Beginning(*row) if row else None


def salt_of_request(reader: Reader, session: str | None, id: str | None, tool: str, request: bytes) -> bytes | None:
    """If the call's request is stored just so, and need not be stored again."""
    sql = f"SELECT salt FROM calls JOIN contents ON digest = request_digest WHERE {_meant(id)} AND data = :request"
    salt: bytes | None = reader.value(sql, {"session": session, "id": id, "tool": tool, "request": request})
    return salt


def is_forgotten(reader: Reader, session: str | None, id: str | None, tool: str | None) -> bool:
    sql = f"SELECT 1 FROM calls WHERE {_meant(id)} AND id IN (SELECT id FROM forgotten_calls)"
    return bool(reader.value(sql, {"session": session, "id": id, "tool": tool}))


def is_prompt_forgotten(reader: Reader, session: str | None, again: bool) -> bool:
    """One that the turn's reply would answer: an open one or, if the turn ends `again`, the latest."""
    prompts = "session_id IS :session AND tool_name IS NULL"
    sql = f"""SELECT 1 FROM calls CROSS JOIN forgotten_calls USING (id) WHERE {prompts}
        AND (status IN ('pending', 'abandoned') OR :again)
        AND (status = 'pending' OR id = (SELECT MAX(id) FROM calls WHERE {prompts}))"""
    return bool(reader.value(sql, {"session": session, "again": again}))


def origin(reader: Reader, id: int) -> tuple[int, int]:
    """The event and item that made the row, by which the server knows it too."""
    seq, item = reader.first("SELECT origin_seq, origin_item FROM calls WHERE id = ?", (id,))
    return seq, item


def with_response_among(reader: Reader, session: str | None, digests: list[str]) -> list[int]:
    sql = "SELECT id FROM calls WHERE session_id IS ? AND response_digest IN (SELECT value FROM json_each(?))"
    return [id for (id,) in reader.tuples(sql, (session, msgspec.json.encode(digests).decode()))]


def with_text_among(reader: Reader, digests: list[str]) -> list[int]:
    among = "IN (SELECT value FROM json_each(?1))"
    sql = f"SELECT id FROM calls WHERE request_digest {among} OR response_digest {among} ORDER BY id"
    return [id for (id,) in reader.tuples(sql, (msgspec.json.encode(digests).decode(),))]


def latest_failures(reader: Reader, session: str | None, tool: str | None, among: int) -> list[int]:
    """Those of the tool, among so many of the session's latest."""
    return [id for (id,) in reader.tuples(_LATEST_FAILURES, (session, among, tool))]


def similar_calls(
    reader: Reader, session: str | None, tool: str | None, cwd: str | None, trace: bytes, status: Status, after: int
) -> Iterator[RecordedCall]:
    """Those whose request holds `trace`, latest first. No `cwd` is any."""
    condition = """session_id IS :session AND status = :status AND id > :after AND tool_name = :tool
        AND (:cwd IS NULL OR COALESCE(cwd, :cwd) = :cwd) AND instr(data, :trace) ORDER BY id DESC"""
    values = {"session": session, "tool": tool, "cwd": cwd, "trace": trace, "status": status, "after": after}
    return map(RecordedCall._make, reader.tuples(_RECORDED.format(condition), values))


def project_of(reader: Reader, session: str | None) -> str | None:
    project: str | None = reader.value("SELECT project FROM sessions WHERE session_id = ?", (session,))
    return project


def _meant(id: str | None) -> str:
    """Without an id, any open call of the tool may be the one."""
    which = "tool_use_id = :id" if id else "status = 'pending' AND tool_name = :tool"
    return f"session_id IS :session AND {which}"
