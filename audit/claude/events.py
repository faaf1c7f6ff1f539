"""A payload as an event: its ids become facts, and its text becomes contents, apart for each call.

`describe` takes the payload apart and `payload_of` puts it together again.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Protocol
from zlib import crc32

import orjson

from audit.claude.message import text_of
from audit.redact.detector import MASK
from audit.redact.file_names import has_secret_name
from audit.redact.redactor import Redactor
from audit.redact.truncation import serialize
from storage.event import Content, Facts, NewEvent, Part
from storage.projections.calls import CallFact, Status, TurnFact
from storage.projections.workflow import ids_of

Payload = dict[str, Any]

_MAX_ID_CHARS, MAX_PATH_CHARS, _MAX_MS = 255, 4096, 10**12
_IDS = {"session": "session_id", "agent": "agent_id", "prompt_id": "prompt_id"}
_PAIRING_FIELDS = (*_IDS.values(), "tool_use_id", "tool_name", "hook_event_name")

# For each event about one tool call: its stage, the status it gives the row, and the fields of its response.
_CALL_EVENTS: dict[str, tuple[Any, Status, tuple[str, ...]]] = {
    "PreToolUse": ("request", "pending", ()),
    "PermissionRequest": ("permission", "pending", ()),
    "PermissionDenied": ("answer", "rejected", ("reason",)),
    "PostToolUse": ("answer", "completed", ("tool_response",)),
    "PostToolUseFailure": ("answer", "failed", ("error", "is_interrupt")),
}
_TURN_EVENTS: dict[str, Status] = {"Stop": "completed", "StopFailure": "failed"}
_COPIES: Payload = {"originalFile": MASK, "originalFileContents": MASK, "structuredPatch": []}


class Recorded(Protocol):
    """What the journal holds already, so that an event need not store it again."""

    def status(self, call_id: str) -> Status | None: ...

    def salt_of_request(self, call_id: str | None, request: bytes) -> bytes | None: ...


def tool_request(tool: str, given: Any) -> Payload:
    return {"event": "PreToolUse", "tool_name": tool, "tool_input": given}


def prompt_request(prompt: Any) -> Payload:
    return {"event": "UserPromptSubmit", "prompt": prompt}


def attach(event: NewEvent, redacted: Any, salt_of: Callable[[bytes], bytes | None] | None = None) -> Part:
    data, chars = serialize(redacted)
    return {**event.attach(Content.of_text(data, salt_of(data) if salt_of else None)), "chars": chars}


def identifier(fields: Payload, name: str) -> str | None:
    value = fields.get(name)
    return str(value)[:_MAX_ID_CHARS] if isinstance(value, str | int) and value != "" else None


def redacted_payload(payload: Payload, redactor: Redactor) -> Payload:
    """A user's key or pattern may match the client's ids too. Masked, they would merge all calls into one row."""
    redacted: Payload = redactor.value(without_secret_file(payload))
    pairs = [(payload, redacted)]
    if isinstance(batch := redacted.get("tool_calls"), list):
        pairs += [pair for pair in zip(payload["tool_calls"], batch, strict=True) if isinstance(pair[1], dict)]
    for given, stored in pairs:
        for name in _PAIRING_FIELDS:
            if isinstance(value := given.get(name), str) and stored.get(name) != value:
                stored[name] = _default_redactor().text(value)
    return redacted


def without_secret_file(payload: Payload) -> Payload:
    """An edit's response repeats the file as it was. In `.env` and its kin, any line of that may be a secret."""
    response = payload.get("tool_response")
    if not isinstance(response, dict) or not (path := text_of(response, "filePath")) or not has_secret_name(path):
        return payload
    return payload | {"tool_response": response | {name: mask for name, mask in _COPIES.items() if response.get(name)}}


@cache
def _default_redactor() -> Redactor:
    return Redactor()


def describe(event: NewEvent, redacted: Payload, recorded: Recorded) -> None:
    rest, facts = dict(redacted), event.facts
    facts |= {fact: value for fact, name in _IDS.items() if (value := identifier(rest, name))}
    if cwd := text_of(rest, "cwd"):
        facts["cwd"] = cwd[:MAX_PATH_CHARS]

    if event.type in _CALL_EVENTS and identifier(rest, "tool_name"):
        facts["calls"] = [_call(event, rest, recorded, *_CALL_EVENTS[event.type])]
    elif event.type == "PostToolBatch" and isinstance(rest.get("tool_calls"), list):
        _batch(event, rest, recorded)
    elif event.type == "UserPromptSubmit" and "prompt" in rest:
        request = attach(event, prompt_request(rest.pop("prompt")))
        facts["calls"] = [CallFact(stage="request", status="pending", request=request)]
    elif event.type in _TURN_EVENTS and "agent" not in facts:
        response = attach(event, _taken(rest, ("last_assistant_message", "error")))
        facts["turn"] = TurnFact(
            status=_TURN_EVENTS[event.type], response=response, again=rest.get("stop_hook_active") is True
        )
    elif event.type == "SessionEnd" or (event.type == "SessionStart" and rest.get("source") == "resume"):
        facts["session_over"] = True  # a resume follows a process that may have died without a word
    facts["payload"] = attach(event, rest)


def payload_of(facts: Facts, read: Callable[[Part | None], Any]) -> Payload:
    """`read` gives the JSON of a part, and None for one that is absent or erased."""
    payload = read(facts.get("payload")) or {}
    batch = payload.get("tool_calls")
    entries = (
        {identifier(each, "tool_use_id"): each for each in batch if isinstance(each, dict)}
        if isinstance(batch, list)
        else {}
    )
    for call in facts.get("calls", ()):
        request = {name: value for name, value in (read(call.get("request")) or {}).items() if name != "event"}
        response = {} if call["status"] == "blocked" else read(call.get("response")) or {}
        entries.get(call.get("id"), payload).update(request | response)
    return payload | (read(facts.get("turn", {}).get("response")) or {})


def _call(
    event: NewEvent, rest: Payload, recorded: Recorded, stage: Any, status: Status, answer: tuple[str, ...]
) -> CallFact:
    tool, id = identifier(rest, "tool_name") or "", identifier(rest, "tool_use_id")
    request = tool_request(tool, rest.pop("tool_input", None))
    same_as_before = None if stage == "request" else lambda data: recorded.salt_of_request(id, data)
    call = CallFact(stage=stage, status=status, tool=tool, request=attach(event, request, same_as_before))
    if id:
        call["id"] = id
    elif stage != "permission":
        # Enough to tell a session's open calls apart, and too little to give erased text away.
        call["fingerprint"] = f"{crc32(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)) & 0xFFFF:04x}"
    if ids := ids_of(request["tool_input"]):
        call["ids"] = ids
    if answer:
        call["response"] = attach(event, _taken(rest, answer))
    tool_ms = rest.get("duration_ms")
    if isinstance(tool_ms, int | float) and 0 <= tool_ms < _MAX_MS:
        call["tool_ms"] = round(tool_ms)
    return call


def _batch(event: NewEvent, rest: Payload, recorded: Recorded) -> None:
    """A batch repeats every call of a message. New in it are only those that got no answer of their own."""
    rest["tool_calls"] = [dict(entry) if isinstance(entry, dict) else entry for entry in rest["tool_calls"]]
    calls = []
    for entry in rest["tool_calls"]:
        id = isinstance(entry, dict) and identifier(entry, "tool_name") and identifier(entry, "tool_use_id")
        if not id:
            continue
        if recorded.status(id) in (None, "pending", "abandoned"):
            calls.append(_call(event, entry, recorded, "answer", "rejected", ("tool_response",)))
        else:
            _taken(entry, ("tool_input", "tool_response"))
    if calls:
        event.facts["calls"] = calls


def _taken(fields: Payload, names: tuple[str, ...]) -> Payload:
    return {name: fields.pop(name) for name in names if name in fields}
