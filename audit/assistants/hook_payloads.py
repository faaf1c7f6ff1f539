"""What the clients' payloads have in common."""

import os
import re
from collections.abc import Sequence
from typing import Any

from audit.model.assistant import HOLD_MARK
from audit.model.call import Call
from audit.model.payloads import text_of
from audit.model.record import MAX_ID_CHARS, Closing, Payload, Record, Report
from storage.call_facts import Status, tool_response

ID_FIELDS = ("session_id", "agent_id", "prompt_id", "turn_id", "tool_use_id", "tool_name", "hook_event_name")

_IDENTIFYING_FIELD = rb'[{,] ?"(session_id|cwd|prompt_id|agent_id|tool_name|tool_use_id)": ?"([^"\\]{1,255})"'


def salvage(ends: bytes) -> Payload:
    fields = reversed(re.findall(_IDENTIFYING_FIELD, ends))
    return {name.decode(): value.decode(errors="replace") for name, value in fields}


def identifier(fields: Payload, name: str) -> str | None:
    value = fields.get(name)
    return str(value)[:MAX_ID_CHARS] if isinstance(value, str | int) and value != "" else None


def taken(fields: Payload, names: Sequence[str]) -> Payload:
    return {name: fields.pop(name) for name in names if name in fields}


def fields_of(value: Any) -> Payload:
    return value if isinstance(value, dict) else {}


def transcripts_in(payload: Payload) -> tuple[str, ...]:
    paths = (text_of(payload, name) or "" for name in ("transcript_path", "agent_transcript_path"))
    return tuple(os.path.expanduser(path) for path in paths if path.endswith(".jsonl"))


def plain_record(payload: Payload, call: Call, response_field: str, closing_field: str) -> Record:
    """Of a client whose every hook is about one prompt or call, and whose `Call` already says how it went."""
    rest = dict(payload)
    record = Record(rest=rest, id_fields=ID_FIELDS, session=call.session, agent=call.agent, cwd=call.cwd)
    if call.tool and call.moment in ("before", "after"):
        record.reports = [_report(rest, call, response_field)]
    elif call.moment == "prompt" and "prompt" in rest and not call.agent and not is_our_hold(rest["prompt"]):
        record.reports = [Report(stage="request", status="pending", given=rest.pop("prompt"))]
    elif call.moment == "stop":
        response = {"last_assistant_message": rest.pop(closing_field, call.closing_message)}
        record.closing = Closing("completed", response, again=call.was_held)
    record.ends_session = ends_session(rest, call)
    return record


def plain_payload(rest: Payload, calls: Sequence[tuple[str | None, Payload]]) -> Payload:
    for _, fields in calls:
        rest.update(fields)
    return rest


def ends_session(payload: Payload, call: Call) -> bool:
    """A resume follows a process that may have died without a word."""
    return call.event == "SessionEnd" or (call.moment == "start" and payload.get("source") == "resume")


def is_our_hold(prompt: Any) -> bool:
    return isinstance(prompt, str) and prompt.startswith(HOLD_MARK)


def status_of(*, has_failed: bool, is_told: bool) -> Status:
    """Of a call that has run."""
    if has_failed:
        return "failed"
    return "completed" if is_told else "unknown"


def _report(rest: Payload, call: Call, response_field: str) -> Report:
    given = rest.pop("tool_input", None)
    report = Report(stage="request", status="pending", tool=call.tool, id=call.id, given=given, action=call.action)
    if call.moment == "after":
        report.stage, report.status = "answer", status_of(has_failed=call.has_failed, is_told=call.is_outcome_told)
        report.response = tool_response(rest.pop(response_field)) if response_field in rest else taken(rest, ["error"])
    return report
