"""What the facts of format 1 leave unsaid. All its events came from Claude Code, and go by that client's names."""

from storage.call_facts import CallFact, Kind, Moment
from storage.event import Facts

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PostToolBatch": "batch",
    "Stop": "stop",
    "StopFailure": "end",
    "SubagentStop": "end",
    "SessionEnd": "end",
}
SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")
_TOOLS: dict[Kind, tuple[str, ...]] = {
    "run": SHELL_TOOLS,
    "edit": ("Edit", "Write", "MultiEdit", "NotebookEdit"),
    "read": ("Read", "Grep", "Glob", "LS", "LSP"),
}
_KINDS = {tool: kind for kind, tools in _TOOLS.items() for tool in tools}


def assistant_of(facts: Facts) -> str:
    return str(facts.get("assistant", "claude"))


def moment_of(type: str, facts: Facts) -> Moment:
    moment: Moment = facts.get("moment") or _MOMENTS.get(type, "other")
    return moment


def kind_of(call: CallFact) -> Kind | None:
    """None for a prompt."""
    if "tool" not in call:
        return None
    return call.get("kind") or _KINDS.get(call["tool"], "other")
