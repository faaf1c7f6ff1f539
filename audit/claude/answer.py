"""Writing the answer that Claude Code obeys. It is never `allow`, which would skip the user's own prompt."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from audit.rules.model import Verdict

_MAX_CHARS = 9_500  # the client cuts at 10,000
_TAKES_CONTEXT = {"PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "SessionStart"}


def write_answer(event: str, verdicts: Sequence[Verdict], notices: Sequence[str]) -> bytes:
    """`verdicts` come strictest first."""
    verdicts = [verdict for verdict in verdicts if not verdict.observed]
    objections = [verdict for verdict in verdicts if verdict.decision in ("deny", "ask")]
    remarks = [verdict for verdict in verdicts if verdict not in objections and verdict.reason]
    for_user = [verdict for verdict in remarks if verdict.for_user or event not in _TAKES_CONTEXT]
    answer: dict[str, Any] = {}
    specific: dict[str, Any] = {}

    if objections:
        decision = objections[0].decision
        reason = _joined(verdict.reason for verdict in objections if verdict.decision == decision)
        if event == "PreToolUse":
            specific |= {"permissionDecision": decision, "permissionDecisionReason": reason}
        else:
            answer |= {"decision": "block", "reason": reason}
    if new_input := next((verdict.new_input for verdict in verdicts if verdict.new_input), None):
        specific["updatedInput"] = new_input
    if context := _joined(verdict.reason for verdict in remarks if verdict not in for_user):
        specific["additionalContext"] = context
    if told := [*(verdict.reason for verdict in for_user), *notices]:
        answer["systemMessage"] = _joined(f"hook-audit: {text}" for text in told)
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": event, **specific}
    return json.dumps(answer).encode() if answer else b""


def _joined(texts: Iterable[str]) -> str:
    text = "\n\n".join(dict.fromkeys(texts))
    return text[:_MAX_CHARS].encode(errors="replace").decode()
