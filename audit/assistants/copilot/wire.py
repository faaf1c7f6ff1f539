"""What Copilot CLI sends to a hook, and the answer that it obeys."""

from collections.abc import Sequence
from typing import Any

from audit.assistants.answers import answer_to, encoded
from audit.assistants.copilot.batches import ends_of_batches
from audit.assistants.copilot.closing import await_closing_message
from audit.assistants.copilot.folder import NAME
from audit.assistants.copilot.tools import SHELL as SHELL
from audit.assistants.copilot.tools import action_of as action_of
from audit.assistants.copilot.tools import guises_of as guises_of
from audit.assistants.copilot.tools import has_failed, is_outcome_told, patch_in
from audit.assistants.hook_payloads import fields_of, identifier, plain_payload, plain_record, transcripts_in
from audit.assistants.hook_payloads import salvage as salvage
from audit.assistants.patches import edit_of
from audit.model.actions import Other
from audit.model.assistant import Env, Habits, Outcome, Patch
from audit.model.call import Call
from audit.model.payloads import text_of
from audit.model.record import Payload, Record
from audit.model.verdict import Verdict
from storage.call_facts import Moment

HABITS = Habits(
    sends_ids=False,
    settles_at=("prompt", "stop", "end"),
    await_closing_message=await_closing_message,
    ends_of_batches=ends_of_batches,
)

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "Stop": "stop",
    "SubagentStop": "end",
    "SessionEnd": "end",
}


def read(payload: Payload, event: str | None, env: Env) -> Call:
    """Within a subagent, `session_id` is the subagent's own, and its Stop ends no turn of the user's."""
    event = text_of(payload, "hook_event_name") or event or "PreToolUse"
    agent, tool, given = identifier(payload, "agent_id"), identifier(payload, "tool_name"), payload.get("tool_input")
    moment = "other" if agent and event == "Stop" else _MOMENTS.get(event, "other")
    project, response = env.get("COPILOT_PROJECT_DIR"), payload.get("tool_result")
    cwd = text_of(payload, "cwd") or project or "/"
    action = action_of(tool, given, cwd, response) if tool else Other()
    if moment == "before" and (patch := patch_in(tool, given)):
        action = edit_of(patch, cwd, on_disk=True)
    return Call(
        assistant=NAME,
        moment=moment,
        event=event,
        cwd=cwd,
        project=project or cwd,
        session=identifier(payload, "parent_agent_id") or identifier(payload, "session_id"),
        agent=agent,
        tool=tool,
        input=fields_of(given),
        action=action,
        guises=guises_of(tool, given, action) if tool else (),
        has_failed=event == "PostToolUseFailure" or has_failed(tool, response),
        is_outcome_told=is_outcome_told(tool, response),
        closing_message=text_of(payload, "last_assistant_message"),
        was_held=bool(payload.get("stop_hook_active")),
        transcripts=transcripts_in(payload),
    )


def record_of(payload: Payload, call: Call) -> Record:
    return plain_record(payload, call, "tool_result", "last_assistant_message")


def payload_of(rest: Payload, calls: Sequence[tuple[str | None, Payload]]) -> Payload:
    payload = plain_payload(rest, calls)
    return {"tool_result" if name == "tool_response" else name: value for name, value in payload.items()}


def outcome_of(call: Call, id: str, agent: str | None) -> Outcome | None:
    """Every call that runs is answered before its agent stops."""
    return Outcome("rejected") if agent == call.agent and call.event != "SessionEnd" else None


def can_ask(env: Env) -> bool:
    """With nobody to ask, the client itself denies the call, and passes the reason on."""
    return True


def answer(call: Call, verdicts: Sequence[Verdict], notices: Sequence[str]) -> bytes:
    """The user sees only lines of progress."""
    said = answer_to(verdicts, notices, reaches_assistant=call.moment in ("start", "before", "after"))
    body: dict[str, Any] = {"modifiedArgs": said.new_input, "additionalContext": said.for_assistant}
    if call.moment == "before":
        body |= {"permissionDecision": said.decision, "permissionDecisionReason": said.reason}
    elif said.decision:
        body |= said.hold
    progress = encoded({"type": "progress", "message": said.for_user}) + b"\n" if said.for_user else b""
    return progress + encoded(body)


def reported_patch(response: Any) -> Patch | None:
    return None
