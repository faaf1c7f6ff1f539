"""What Claude Code sends to a hook."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from audit.assistants.answers import answer_to, in_claudes_format
from audit.assistants.claude.folder import NAME, PROJECT_VARIABLE
from audit.assistants.claude.tools import SHELL as SHELL
from audit.assistants.claude.tools import action_of as action_of
from audit.assistants.claude.tools import reported_patch as reported_patch
from audit.assistants.hook_payloads import ID_FIELDS, ends_session, identifier, taken, transcripts_in
from audit.assistants.hook_payloads import salvage as salvage
from audit.model.actions import Action, Other
from audit.model.assistant import Env, Habits, Outcome
from audit.model.call import Call, Guise
from audit.model.payloads import text_of
from audit.model.record import Closing, Payload, Record, Report
from audit.model.verdict import Verdict
from storage.call_facts import Moment, Stage, Status


class _CallEvent(NamedTuple):
    stage: Stage
    status: Status  # that it gives the row
    response_fields: tuple[str, ...] = ()


HABITS = Habits(reports_batches=True)

_TAKES_CONTEXT = {"PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "SessionStart"}
_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PermissionRequest": "permission",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PostToolBatch": "batch",
    "Stop": "stop",
    "StopFailure": "end",
    "SubagentStop": "end",
    "SessionEnd": "end",
}
_CALL_EVENTS = {
    "PreToolUse": _CallEvent("request", "pending"),
    "PermissionRequest": _CallEvent("permission", "pending"),
    "PermissionDenied": _CallEvent("answer", "rejected", ("reason",)),
    "PostToolUse": _CallEvent("answer", "completed", ("tool_response",)),
    "PostToolUseFailure": _CallEvent("answer", "failed", ("error", "is_interrupt")),
}
_IN_A_BATCH = _CallEvent("answer", "rejected", ("tool_response",))
_TURN_EVENTS: dict[str, Status] = {"Stop": "completed", "StopFailure": "failed"}
_MAX_MS = 10**12


def read(payload: Payload, event: str | None, env: Env) -> Call:
    event = text_of(payload, "hook_event_name") or event or "PreToolUse"
    project, tool, given = env.get(PROJECT_VARIABLE), text_of(payload, "tool_name"), payload.get("tool_input")
    cwd = text_of(payload, "cwd") or project or "/"
    return Call(
        assistant=NAME,
        moment=_MOMENTS.get(event, "other"),
        event=event,
        cwd=cwd,
        project=project or cwd,
        session=text_of(payload, "session_id"),
        tool=tool,
        id=text_of(payload, "tool_use_id"),
        input=given if isinstance(given, dict) else {},
        action=action_of(tool, given, cwd, payload.get("tool_response")) if tool else Other(),
        has_failed=event == "PostToolUseFailure",
        ran_ms=_duration(payload),
        closing_message=text_of(payload, "last_assistant_message"),
        was_held=bool(payload.get("stop_hook_active")),
        transcripts=transcripts_in(payload),
    )


def guises_of(tool: str, given: Any, action: Action) -> tuple[Guise, ...]:
    return ()


def outcome_of(call: Call, id: str, agent: str | None) -> Outcome | None:
    return None


def can_ask(env: Env) -> bool:
    return True


def answer(call: Call, verdicts: Sequence[Verdict], notices: Sequence[str]) -> bytes:
    """It is never `allow`, which would skip the user's own prompt."""
    return in_claudes_format(call.event, answer_to(verdicts, notices, reaches_assistant=call.event in _TAKES_CONTEXT))


def record_of(payload: Payload, call: Call) -> Record:
    rest = dict(payload)
    record = Record(
        rest=rest,
        id_fields=ID_FIELDS,
        session=identifier(rest, "session_id"),
        agent=identifier(rest, "agent_id"),
        prompt_id=identifier(rest, "prompt_id"),
        cwd=text_of(rest, "cwd"),
    )
    if call.event in _CALL_EVENTS and identifier(rest, "tool_name"):
        record.reports = [_report(rest, _CALL_EVENTS[call.event], call.cwd)]
    elif call.moment == "batch" and isinstance(rest.get("tool_calls"), list):
        record.reports = _reports_of_batch(rest, call.cwd)
    elif call.moment == "prompt" and "prompt" in rest:
        record.reports = [Report(stage="request", status="pending", given=rest.pop("prompt"))]
    elif call.event in _TURN_EVENTS and not record.agent:
        response = taken(rest, ("last_assistant_message", "error"))
        record.closing = Closing(_TURN_EVENTS[call.event], response, again=rest.get("stop_hook_active") is True)
    record.ends_session = ends_session(rest, call)
    return record


def payload_of(rest: Payload, calls: Sequence[tuple[str | None, Payload]]) -> Payload:
    batch = rest.get("tool_calls")
    entries = [each for each in batch if isinstance(each, dict)] if isinstance(batch, list) else []
    by_id = {identifier(entry, "tool_use_id"): entry for entry in entries}
    for id, fields in calls:
        by_id.get(id, rest).update(fields)
    return rest


def _report(fields: Payload, event: _CallEvent, cwd: str) -> Report:
    """It takes its texts out of the fields."""
    tool, given = identifier(fields, "tool_name") or "", fields.pop("tool_input", None)
    return Report(
        stage=event.stage,
        status=event.status,
        tool=tool,
        id=identifier(fields, "tool_use_id"),
        given=given,
        action=action_of(tool, given, cwd, fields.get("tool_response")),
        response=taken(fields, event.response_fields) if event.response_fields else None,
        tool_ms=_duration(fields),
        is_repeat=event is _IN_A_BATCH,
    )


def _duration(fields: Payload) -> int | None:
    ms = fields.get("duration_ms")
    return round(ms) if isinstance(ms, int | float) and 0 <= ms < _MAX_MS else None


def _reports_of_batch(rest: Payload, cwd: str) -> list[Report]:
    rest["tool_calls"] = [dict(entry) if isinstance(entry, dict) else entry for entry in rest["tool_calls"]]
    return [
        _report(entry, _IN_A_BATCH, cwd)
        for entry in rest["tool_calls"]
        if isinstance(entry, dict) and identifier(entry, "tool_name") and identifier(entry, "tool_use_id")
    ]
