"""`calls`, and the view `protokoll` on it: one row per prompt and per tool call."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import starmap
from sqlite3 import Connection
from typing import Any

from msgspec import Struct

from storage.call_facts import HAVE_RUN, CallFact, Status, TurnFact
from storage.clock import timestamp
from storage.event import Part
from storage.format1 import assistant_of, kind_of
from storage.projections.projection import Entry, Projection, insert_row
from storage.projections.rollups import change_row
from storage.projections.sessions import project_of

# A row only moves up: what the tool itself reported beats what was concluded from its silence.
CERTAINTY = {"pending": 0, "abandoned": 1, "rejected": 2, "blocked": 3, "unknown": 4, "failed": 5, "completed": 5}
_CHARS_PER_TOKEN, _MILLISECOND = 4, timedelta(milliseconds=1)


# `last_seq` is the latest event about the call. `changed_seq` moves too when an erasure replaces its text.
SCHEMA = (
    """CREATE TABLE calls (
        id INTEGER PRIMARY KEY, timestamp TEXT NOT NULL, response_timestamp TEXT, duration_ms INTEGER, tool_ms INTEGER,
        tokens_input INTEGER NOT NULL DEFAULT 0, tokens_output INTEGER NOT NULL DEFAULT 0,
        tokens_total INTEGER AS (tokens_input + tokens_output), status TEXT NOT NULL,
        session_id TEXT, tool_use_id TEXT, tool_name TEXT, agent_id TEXT, project TEXT, host TEXT, user TEXT,
        rule TEXT, source TEXT NOT NULL, prompt_id TEXT, cwd TEXT, fingerprint TEXT, uuid TEXT, edited_path TEXT,
        request_digest TEXT, response_digest TEXT, request_chars INTEGER,
        was_requested INTEGER NOT NULL, needed_permission INTEGER NOT NULL DEFAULT 0,
        origin_seq INTEGER NOT NULL, origin_item INTEGER NOT NULL, changed_seq INTEGER NOT NULL,
        event_seqs TEXT NOT NULL, last_seq INTEGER NOT NULL, assistant TEXT NOT NULL, kind TEXT,
        targets TEXT)""",
    "CREATE INDEX calls_by_id ON calls (tool_use_id, session_id) WHERE tool_use_id IS NOT NULL",
    "CREATE INDEX calls_by_session ON calls (session_id, status)",
    "CREATE INDEX calls_in_session ON calls (session_id, timestamp)",
    "CREATE INDEX calls_by_target ON calls (targets) WHERE targets != ''",
    "CREATE INDEX calls_without_targets ON calls (kind) WHERE targets IS NULL AND kind = 'run'",
    "CREATE INDEX calls_by_time ON calls (timestamp)",
    "CREATE INDEX calls_by_origin ON calls (origin_seq)",
    "CREATE INDEX calls_by_change ON calls (changed_seq) WHERE changed_seq > origin_seq",
    "CREATE INDEX calls_by_uuid ON calls (uuid) WHERE uuid IS NOT NULL",
    "CREATE INDEX calls_by_prompt ON calls (prompt_id) WHERE tool_name IS NULL",
    "CREATE INDEX prompts_by_time ON calls (session_id, timestamp) WHERE tool_name IS NULL",
    "CREATE INDEX prompts_by_length ON calls (session_id, request_chars) WHERE tool_name IS NULL AND source = 'hook'",
    "CREATE INDEX calls_left_open ON calls (timestamp) WHERE source = 'import' AND status = 'pending'",
    "CREATE INDEX calls_blocked ON calls (timestamp) WHERE status = 'blocked'",
    "CREATE INDEX calls_permitted ON calls (timestamp) WHERE needed_permission = 1",
    "CREATE INDEX calls_editing ON calls (timestamp, edited_path, status) WHERE edited_path IS NOT NULL",
    """CREATE VIEW protokoll AS SELECT
        id, timestamp,
        (SELECT CAST(data AS TEXT) FROM contents WHERE digest = request_digest) AS request,
        (SELECT CAST(data AS TEXT) FROM contents WHERE digest = response_digest) AS response,
        timestamp AS request_timestamp, response_timestamp, duration_ms, tool_ms,
        tokens_input, tokens_output, tokens_total, status,
        session_id, tool_use_id, tool_name, agent_id, project, host, user, rule, source, assistant
        FROM calls""",
)


class _Known(Struct):
    id: int
    timestamp: str
    response_timestamp: str | None
    status: Status
    was_requested: bool
    origin_seq: int
    event_seqs: str
    fingerprint: str | None


_KNOWN = f"SELECT {', '.join(_Known.__struct_fields__)} FROM calls WHERE session_id IS :session AND "
_BY_ID = "tool_use_id = :id"
_WITHOUT_ID = {
    "request": """status IN ('completed', 'failed', 'unknown', 'rejected') AND NOT was_requested
        AND tool_name = :tool AND fingerprint = :fingerprint ORDER BY id""",
    "answer": """status IN ('pending', 'abandoned')
        AND tool_name = :tool AND fingerprint = :fingerprint ORDER BY status DESC, id""",
    "permission": """status = 'pending' AND tool_name = :tool
        ORDER BY needed_permission, request_digest != :digest, request_chars != :chars, id""",
}
# An answer that was recorded ahead of its request, whose hook the client had given up on.
_OVERTAKER = """timestamp >= :time AND NOT was_requested AND tool_name = :tool AND fingerprint = :fingerprint
    ORDER BY timestamp LIMIT 1"""
# A call that was taken for refused while the hook with its answer was on the way.
SETTLED_TOO_SOON = """status = 'rejected' AND tool_name = :tool AND fingerprint = :fingerprint
    AND (SELECT time_us FROM events WHERE seq = last_seq) > :arrived_us ORDER BY id DESC LIMIT 1"""
_OPEN_PROMPTS = "status = 'pending' AND tool_name IS NULL"
_LAST_PROMPTS = """tool_name IS NULL
    AND last_seq = (SELECT MAX(last_seq) FROM calls WHERE session_id IS :session AND tool_name IS NULL)"""


def fold(db: Connection, entry: Entry) -> None:
    for item, call in enumerate(entry.facts.get("calls", ())):
        if known := _find(db, entry, call):
            _change(db, entry, known, _news(entry, call, known))
        elif call["stage"] != "permission":
            _add(db, entry, item, call)
    if turn := entry.facts.get("turn"):
        _end_turn(db, entry, turn)
    if entry.facts.get("session_over"):
        for known in _select(db, entry, "status = 'pending'"):
            _change(db, entry, known, {"status": "abandoned"})


def call_id(db: Connection, entry: Entry, *, or_prompt: bool = False) -> int | None:
    """The row of the event's one call, or of the prompt that it answers, for the projections after this one."""
    sql = """SELECT id FROM calls WHERE origin_seq = ?1
        UNION ALL SELECT id FROM calls WHERE changed_seq = ?1 AND changed_seq > origin_seq"""
    row = db.execute(sql, (entry.seq,)).fetchone() if entry.facts.get("calls") or or_prompt else None
    return row[0] if row else None


def _select(db: Connection, entry: Entry, condition: str, **parameters: Any) -> list[_Known]:
    parameters["session"] = entry.facts.get("session")
    return list(starmap(_Known, db.execute(_KNOWN + condition, parameters)))


def _find(db: Connection, entry: Entry, call: CallFact) -> _Known | None:
    if "id" in call:
        found = _select(db, entry, _BY_ID, id=call["id"])
        if found and "fingerprint" in call and _may_be_another(call, found[0]):
            twin = {"tool": call.get("tool"), "fingerprint": call["fingerprint"]}
            found = _select(db, entry, f"{_WITHOUT_ID['answer']} LIMIT 1", **twin) or found
        elif not found and "fingerprint" in call and call["stage"] == "request" and "source" not in entry.facts:
            time = timestamp(entry.time_us)
            found = _select(db, entry, _OVERTAKER, tool=call.get("tool"), fingerprint=call["fingerprint"], time=time)
    elif "uuid" in call:
        found = _select(db, entry, "uuid = :uuid", uuid=call["uuid"])
    elif "tool" in call and call["stage"] in _WITHOUT_ID:
        condition = f"{_WITHOUT_ID[call['stage']]} LIMIT 1"
        likeness = {"digest": None, "chars": None, **call.get("request", {}), "fingerprint": call.get("fingerprint")}
        found = _select(db, entry, condition, tool=call["tool"], **likeness)
        if not found and call["stage"] == "answer":
            found = _select(db, entry, SETTLED_TOO_SOON, tool=call["tool"], arrived_us=entry.time_us, **likeness)
    else:
        return None
    return found[0] if found else None


def _may_be_another(call: CallFact, known: _Known) -> bool:
    """The hook chose the id: its twin may have ended just then, or its own request have been in the spool."""
    has_other_input = call["stage"] == "answer" and known.fingerprint != call["fingerprint"]
    return has_other_input or known.status in HAVE_RUN


def _add(db: Connection, entry: Entry, item: int, call: CallFact) -> None:
    facts, time = entry.facts, timestamp(entry.time_us)
    row = {
        "session_id": facts.get("session"),
        "tool_use_id": call.get("id"),
        "tool_name": call.get("tool"),
        "agent_id": facts.get("agent"),
        "project": project_of(db, entry),
        "host": facts.get("host"),
        "user": facts.get("user"),
        "source": facts.get("source", "hook"),
        "prompt_id": facts.get("prompt_id"),
        "cwd": facts.get("cwd"),
        "fingerprint": call.get("fingerprint"),
        "uuid": call.get("uuid"),
        "edited_path": call.get("path"),
        "rule": call.get("rule"),
        "origin_seq": entry.seq,
        "origin_item": item,
        "changed_seq": entry.seq,
        "last_seq": entry.seq,
        "assistant": assistant_of(facts),
        "kind": kind_of(call),
        "targets": " ".join(call["targets"]) if "targets" in call else None,
        "event_seqs": str(entry.seq),
    }
    insert_row(db, "calls", row | _request(call, time) | _answer(entry, call, time))


def _news(entry: Entry, call: CallFact, known: _Known) -> dict[str, Any]:
    if call["stage"] == "permission":
        return {"needed_permission": True}
    news: dict[str, Any] = {"rule": call["rule"]} if "rule" in call else {}
    if call["stage"] == "request" and not known.was_requested:
        news |= _request(call, timestamp(entry.time_us))
        if known.response_timestamp:
            news["duration_ms"] = _duration_ms(news["timestamp"], known.response_timestamp)
    if CERTAINTY[call["status"]] > CERTAINTY[known.status]:
        news |= _answer(entry, call, known.timestamp)
    return news


def _request(call: CallFact, time: str) -> dict[str, Any]:
    columns: dict[str, Any] = {"timestamp": time, "was_requested": int(call["stage"] != "answer")}
    if part := call.get("request"):
        columns |= {"request_digest": part["digest"], "request_chars": part["chars"], "tokens_input": _tokens(part)}
    return columns


def _answer(entry: Entry, answer: CallFact | TurnFact, requested_at: str) -> dict[str, Any]:
    given: Mapping[str, Any] = answer
    if "response" not in given:
        return {"status": given["status"]}
    time = timestamp(given.get("answered_us", entry.time_us))
    return {
        "status": given["status"],
        "response_digest": given["response"]["digest"],
        "tokens_output": _tokens(given["response"]),
        "response_timestamp": time,
        "duration_ms": _duration_ms(requested_at, time),
        "tool_ms": given.get("tool_ms"),
    }


def _end_turn(db: Connection, entry: Entry, turn: TurnFact) -> None:
    prompts = _select(db, entry, _OPEN_PROMPTS) or [
        known for known in _select(db, entry, _LAST_PROMPTS) if turn.get("again") or known.status == "abandoned"
    ]
    for known in prompts:
        _change(db, entry, known, _answer(entry, turn, known.timestamp))


def _change(db: Connection, entry: Entry, known: _Known, changes: dict[str, Any]) -> None:
    trail = {"changed_seq": entry.seq, "last_seq": entry.seq, "event_seqs": f"{known.event_seqs},{entry.seq}"}
    change_row(db, "calls", known.id, changes | trail, is_summed=known.origin_seq <= entry.start)


def _tokens(part: Part) -> int:
    return part["chars"] // _CHARS_PER_TOKEN


def _duration_ms(start: str, end: str) -> int:
    return max(0, (datetime.fromisoformat(end) - datetime.fromisoformat(start)) // _MILLISECOND)


PROJECTION = Projection(3, SCHEMA, fold)
