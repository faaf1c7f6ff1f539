"""What Gemini CLI sends to a hook, and the answer that it obeys."""

from collections.abc import Sequence

from audit.assistants.answers import answer_to, encoded, filled
from audit.assistants.gemini.folder import NAME
from audit.assistants.gemini.process import is_attended
from audit.assistants.gemini.tools import SHELL as SHELL
from audit.assistants.gemini.tools import action_of as action_of
from audit.assistants.gemini.tools import folder_of, has_failed, with_found_files
from audit.assistants.gemini.tools import guises_of as guises_of
from audit.assistants.gemini.tools import reported_patch as reported_patch
from audit.assistants.hook_payloads import fields_of, identifier, plain_payload, plain_record, transcripts_in
from audit.assistants.hook_payloads import salvage as salvage
from audit.model.actions import Other, Run
from audit.model.assistant import Env, Habits, Outcome
from audit.model.call import Call
from audit.model.payloads import text_of
from audit.model.record import Payload, Record
from audit.model.verdict import Verdict
from storage.call_facts import Moment

HABITS = Habits(
    sends_ids=False, settles_at=("prompt", "stop"), hides_calls=True, warns_before=False, remembers_holds=False
)

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "PreCompress": "batch",  # it comes before every request to the model, and unlike BeforeModel without the chat
    "AfterAgent": "stop",
    "SessionEnd": "end",
}

payload_of, can_ask = plain_payload, is_attended


def read(payload: Payload, event: str | None, env: Env) -> Call:
    event = text_of(payload, "hook_event_name") or event or "BeforeTool"
    moment, tool = _MOMENTS.get(event, "other"), identifier(payload, "tool_name")
    given, response = fields_of(payload.get("tool_input")), fields_of(payload.get("tool_response"))
    project = text_of(payload, "cwd") or env.get("GEMINI_PROJECT_DIR") or "/"
    action = action_of(tool, given, project, response) if tool else Other()
    if moment == "before":
        action = with_found_files(action, given, project)
    return Call(
        assistant=NAME,
        moment=moment,
        event=event,
        cwd=folder_of(tool, given, project),
        project=project,
        session=identifier(payload, "session_id"),
        tool=tool,
        input=given,
        action=action,
        guises=guises_of(tool, given, action) if tool else (),
        has_failed=has_failed(tool or "", response),
        is_outcome_told=not (isinstance(action, Run) and action.in_background),
        closing_message=text_of(payload, "prompt_response"),
        was_held=bool(payload.get("stop_hook_active")),
        transcripts=transcripts_in(payload),
    )


def record_of(payload: Payload, call: Call) -> Record:
    return plain_record(payload, call, "tool_response", "prompt_response")


def outcome_of(call: Call, id: str, agent: str | None) -> Outcome | None:
    """Every call that runs is answered within its turn."""
    return Outcome("rejected")


def answer(call: Call, verdicts: Sequence[Verdict], notices: Sequence[str]) -> bytes:
    said = answer_to(verdicts, notices, reaches_assistant=call.moment in ("start", "prompt", "before", "after"))
    if said.decision and call.moment == "stop":
        return encoded(said.hold | {"systemMessage": said.for_user})
    question = said.reason if said.decision == "ask" else ""  # its dialog shows the message, not the reason
    context = "" if call.moment == "before" else said.for_assistant
    specific = filled({"tool_input": said.new_input, "additionalContext": context})
    return encoded(
        {
            "decision": said.decision,
            "reason": said.reason,
            "systemMessage": f"{question}\n\n{said.for_user}".strip(),
            "hookSpecificOutput": specific and {"hookEventName": call.event, **specific},
        }
    )
