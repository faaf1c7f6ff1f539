"""What the journal knows of a session that its client leaves unsaid."""

from typing import NamedTuple

import msgspec

from storage.call_facts import Status
from storage.clock import timestamp
from storage.projections.calls import SETTLED_TOO_SOON
from storage.reader import Reader


class OpenCall(NamedTuple):
    id: str
    agent: str | None
    tool: str
    cwd: str | None
    request: bytes | None
    status: Status


class Answer(NamedTuple):
    """A hook after a call without an id."""

    session: str | None
    agent: str | None
    tool: str
    fingerprint: str
    arrived_us: int


_OPEN = """SELECT tool_use_id, agent_id, tool_name, cwd, data, status
    FROM calls LEFT JOIN contents ON digest = request_digest
    WHERE session_id IS ? AND source = 'hook' AND tool_use_id IS NOT NULL AND """
# Of identical calls the latest: an earlier one may have been refused.
_AWAITED = """SELECT tool_use_id, fingerprint IS :fingerprint FROM calls
    WHERE session_id IS :session AND tool_name = :tool AND agent_id IS :agent AND source = 'hook'
    AND status IN ('pending', 'abandoned') AND (status = 'pending' OR fingerprint IS :fingerprint)
    ORDER BY 2 DESC, status DESC, id DESC LIMIT 2"""
_SETTLED_MEANWHILE = f"SELECT tool_use_id FROM calls WHERE session_id IS :session AND {SETTLED_TOO_SOON}"
_WARNINGS = """SELECT verdicts.rule, data FROM calls JOIN verdicts ON call_id = calls.id
    JOIN contents ON digest = reason_digest
    WHERE tool_use_id = ? AND calls.session_id IS ? AND decision IN ('warn', 'rewrite') AND NOT observed"""
_WAS_HELD = """SELECT 1 FROM verdicts WHERE session_id IS ?1 AND moment = 'stop' AND decision = 'deny' AND NOT observed
    AND seq > (SELECT COALESCE(MAX(origin_seq), 0) FROM calls WHERE session_id IS ?1 AND tool_name IS NULL)"""


def open_calls(reader: Reader, session: str | None, arrived_us: int) -> list[OpenCall]:
    """When a hook arrived. The client may have given up on it since, and begun others."""
    sql = _OPEN + "status = 'pending' AND +timestamp <= ?"
    return list(map(OpenCall._make, reader.tuples(sql, (session, timestamp(arrived_us)))))


def commands_without_outcome(reader: Reader, session: str | None) -> list[OpenCall]:
    sql = _OPEN + "status IN ('abandoned', 'unknown') AND kind = 'run'"
    return list(map(OpenCall._make, reader.tuples(sql, (session,))))


def awaited_id(reader: Reader, answer: Answer) -> str | None:
    """Of the open call with this input. Another hook may have changed that, so the tool's only open call will do."""
    values = answer._asdict()
    found: list[tuple[str, bool]] = list(reader.tuples(_AWAITED, values))
    if found and found[0][1]:
        return found[0][0]
    only_open = found[0][0] if len(found) == 1 else None
    return reader.value(_SETTLED_MEANWHILE, values) or only_open


def warnings_for_assistant(reader: Reader, session: str | None, id: str | None) -> list[tuple[str, str]]:
    """The rule and the reason of each that was given before the call."""
    said = ((rule, msgspec.json.decode(data)) for rule, data in reader.tuples(_WARNINGS, (id, session)))
    return [(rule, fields["reason"]) for rule, fields in said if not fields.get("for_user")]


def was_held(reader: Reader, session: str | None) -> bool:
    """Since the user's latest prompt."""
    return bool(reader.first(_WAS_HELD, (session,)))


def latest_prompt(reader: Reader, session: str | None) -> int | None:
    """Its row, unless it is still open."""
    sql = "SELECT id, status FROM calls WHERE session_id IS ? AND tool_name IS NULL ORDER BY timestamp DESC LIMIT 1"
    row = reader.first(sql, (session,))
    return row[0] if row and row[1] != "pending" else None


def session_of_agent(reader: Reader, agent: str) -> str | None:
    session: str | None = reader.value("SELECT session_id FROM calls WHERE agent_id = ? ORDER BY id DESC", (agent,))
    return session
