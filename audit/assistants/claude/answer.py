"""Writing the answer that Claude Code obeys. It is never `allow`, which would skip the user's own prompt."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from audit.model.call import Call
from audit.model.verdict import Verdict

_MAX_CHARS = 9_500  # the client cuts at 10,000
_TAKES_CONTEXT = {"PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "SessionStart"}


def answer(call: Call, verdicts: Sequence[Verdict], notices: Sequence[str]) -> bytes:
    event = call.event
    verdicts = [verdict for verdict in verdicts if not verdict.observed]
    objections = [verdict for verdict in verdicts if verdict.decision in ("deny", "ask")]
    remarks = [verdict for verdict in verdicts if verdict not in objections and verdict.reason]
    for_user = [verdict for verdict in remarks if verdict.for_user or event not in _TAKES_CONTEXT]
    body: dict[str, Any] = {}
    specific: dict[str, Any] = {}

    if objections:
        decision = objections[0].decision
        reason = _joined(verdict.reason for verdict in objections if verdict.decision == decision)
        if event == "PreToolUse":
            specific |= {"permissionDecision": decision, "permissionDecisionReason": reason}
        else:
            body |= {"decision": "block", "reason": reason}
    if new_input := next((verdict.new_input for verdict in verdicts if verdict.new_input), None):
        specific["updatedInput"] = new_input
    if context := _joined(verdict.reason for verdict in remarks if verdict not in for_user):
        specific["additionalContext"] = context
    if told := [*(verdict.reason for verdict in for_user), *notices]:
        body["systemMessage"] = _joined(f"hook-audit: {text}" for text in told)
    if specific:
        body["hookSpecificOutput"] = {"hookEventName": event, **specific}
    return json.dumps(body).encode() if body else b""


def _joined(texts: Iterable[str]) -> str:
    text = "\n\n".join(dict.fromkeys(texts))
    return text[:_MAX_CHARS].encode(errors="replace").decode()
