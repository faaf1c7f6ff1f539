"""What the verdicts on a call come to, before a client's format is put around it."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from audit.model.assistant import HOLD_MARK
from audit.model.verdict import Verdict

_MAX_CHARS = 9_500  # Claude Code cuts at 10,000


class Answer(NamedTuple):
    decision: str | None  # `deny` or `ask`
    reason: str
    new_input: dict[str, Any] | None
    for_assistant: str
    for_user: str

    @property
    def hold(self) -> dict[str, str]:
        """For a client that hands the reason back to the hooks as if it were a prompt."""
        return {"decision": "block", "reason": HOLD_MARK + self.reason}


def answer_to(verdicts: Sequence[Verdict], notices: Sequence[str], *, reaches_assistant: bool) -> Answer:
    """A warning that cannot reach the assistant goes to the user."""
    verdicts = [verdict for verdict in verdicts if not verdict.observed]
    objections = [verdict for verdict in verdicts if verdict.decision in ("deny", "ask")]
    remarks = [verdict for verdict in verdicts if verdict not in objections and verdict.reason]
    for_user = [verdict for verdict in remarks if verdict.for_user or not reaches_assistant]
    decision = objections[0].decision if objections else None
    return Answer(
        decision=decision,
        reason=_joined(verdict.reason for verdict in objections if verdict.decision == decision),
        new_input=next((verdict.new_input for verdict in verdicts if verdict.new_input), None),
        for_assistant=_joined(verdict.reason for verdict in remarks if verdict not in for_user),
        for_user=_joined(f"hook-audit: {text}" for text in (*(verdict.reason for verdict in for_user), *notices)),
    )


def in_claudes_format(event: str, said: Answer, **specific: Any) -> bytes:
    """Codex has taken it over, but there any key beyond these voids the whole answer."""
    body: dict[str, Any] = {"systemMessage": said.for_user}
    if said.decision and event == "PreToolUse":
        specific |= {"permissionDecision": said.decision, "permissionDecisionReason": said.reason}
    elif said.decision:
        body |= {"decision": "block", "reason": said.reason}
    specific = filled(specific | {"updatedInput": said.new_input, "additionalContext": said.for_assistant})
    return encoded(body | {"hookSpecificOutput": specific and {"hookEventName": event, **specific}})


def filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def encoded(body: dict[str, Any]) -> bytes:
    """Without its empty fields; nothing at all where it has no others."""
    fields = filled(body)
    return json.dumps(fields).encode() if fields else b""


def _joined(texts: Iterable[str]) -> str:
    text = "\n\n".join(dict.fromkeys(texts))
    return text[:_MAX_CHARS].encode(errors="replace").decode()
