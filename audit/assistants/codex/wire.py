"""What Codex sends to a hook, and the answer that it obeys."""

import time
from collections.abc import Sequence
from typing import Any

from audit.assistants.answers import answer_to, in_claudes_format
from audit.assistants.codex.folder import NAME
from audit.assistants.codex.items import Item, is_still_running, outcome_in
from audit.assistants.codex.latest import Latest
from audit.assistants.codex.tools import PATCH, hides_a_patch
from audit.assistants.codex.tools import SHELL as SHELL
from audit.assistants.codex.tools import action_of as action_of
from audit.assistants.codex.tools import guises_of as guises_of
from audit.assistants.hook_payloads import fields_of, identifier, plain_payload, plain_record, transcripts_in
from audit.assistants.hook_payloads import salvage as salvage
from audit.assistants.patches import edit_of
from audit.model.actions import Other
from audit.model.assistant import Env, Habits, Outcome, Patch
from audit.model.call import Call
from audit.model.command import absolute
from audit.model.payloads import text_of
from audit.model.record import Payload, Record
from audit.model.verdict import Verdict
from storage.call_facts import Moment

HABITS = Habits(
    settles_at=("before", "prompt", "stop", "end"), outlasts_turns=True, hides_calls=True, hides_a_patch=hides_a_patch
)

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PreModelRequest": "batch",
    "Stop": "stop",
    "SubagentStop": "end",
    "SessionEnd": "end",
}
_PAUSES = (0.005, 0.02, 0.075)  # for an item that is on its way to the disk

payload_of = plain_payload


def read(payload: Payload, event: str | None, env: Env) -> Call:
    event = text_of(payload, "hook_event_name") or event or "PreToolUse"
    moment, transcripts = _MOMENTS.get(event, "other"), transcripts_in(payload)
    tool, given = identifier(payload, "tool_name"), fields_of(payload.get("tool_input"))
    # A shell command that only applies a patch comes again as that patch, and only then gets an answer.
    id = identifier(payload, "parent_tool_use_id") if tool == PATCH else None
    id = id or identifier(payload, "tool_use_id")
    latest = Latest(text_of(payload, "transcript_path") if tool else None)
    cwd = text_of(payload, "cwd") or "/"
    project = text_of(payload, "workspace_cwd") or latest.session_folder(text_of(payload, "turn_id")) or cwd
    item = _item(payload, id) if id and tool == SHELL and moment == "after" else Item()
    if id and tool == SHELL and cwd == project:
        cwd = item.folder or absolute(latest.workdir(id) or cwd, cwd)
    action = action_of(tool, given, cwd) if tool else Other()
    if tool == PATCH and moment == "before":
        action = edit_of(text_of(given, "command") or "", cwd, on_disk=True)
    return Call(
        assistant=NAME,
        moment=moment,
        event=event,
        cwd=cwd,
        project=project,
        session=identifier(payload, "session_id"),
        agent=identifier(payload, "agent_id"),
        tool=tool,
        id=id,
        input=given,
        action=action,
        guises=guises_of(tool, given, action) if tool else (),
        has_failed=item.outcome != "completed" or fields_of(payload.get("tool_response")).get("isError") is True,
        is_outcome_told=tool != SHELL or item.id is not None,
        closing_message=text_of(payload, "last_assistant_message"),
        was_held=bool(payload.get("stop_hook_active")),
        transcripts=transcripts,
    )


def record_of(payload: Payload, call: Call) -> Record:
    record = plain_record(payload, call, "tool_response", "last_assistant_message")
    record.prompt_id = None if call.agent else identifier(payload, "turn_id")  # a subagent has turns of its own
    return record


def outcome_of(call: Call, id: str, agent: str | None) -> Outcome | None:
    """No hook reports a failed patch, an MCP tool's error or a refusal. Within a script, some leave no trace."""
    if agent not in (None, call.agent):
        return None
    position = -1 if agent else 0
    own_transcript = call.transcripts[position] if call.transcripts else None
    latest, far = Latest(own_transcript), call.moment != "before"
    if item := latest.item(id, far=far):
        may_yet_be_reported = not far and (item.exit_code is not None or item.outcome == "completed")
        return None if may_yet_be_reported else Outcome(item.outcome, item.output)
    if (output := latest.output(id, far=far)) is not None:
        return None if is_still_running(output) else Outcome(outcome_in(output), output)
    is_turn_over = far and agent == call.agent
    return Outcome("abandoned") if is_turn_over else None


def can_ask(env: Env) -> bool:
    """Codex takes a question for a failed hook, and runs the command."""
    return False


def answer(call: Call, verdicts: Sequence[Verdict], notices: Sequence[str]) -> bytes:
    """It takes a new input only with `allow`, which here grants no permission, and voids a denial that has one."""
    said = answer_to(verdicts, notices, reaches_assistant=call.moment in ("start", "prompt", "before", "after"))
    if said.decision or not said.new_input:
        return in_claudes_format(call.event, said._replace(decision=said.decision and "deny", new_input=None))
    return in_claudes_format(call.event, said, permissionDecision="allow")


def reported_patch(response: Any) -> Patch | None:
    return None


def _item(payload: Payload, id: str) -> Item:
    for pause in (*_PAUSES, 0):
        latest = Latest(text_of(payload, "transcript_path"))
        if (item := latest.item(id, far=True)) or not latest.exists:
            break
        time.sleep(pause)
    return item or Item()
