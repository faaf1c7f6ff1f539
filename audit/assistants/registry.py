"""Every assistant that we know."""

from audit.model.assistant import Assistant, Assistants
from storage.errors import Failure

_ALL = (
    Assistant("claude", "Claude Code", "audit.assistants.claude"),
    Assistant("codex", "Codex CLI", "audit.assistants.codex"),
    Assistant("gemini", "Gemini CLI", "audit.assistants.gemini"),
    Assistant("copilot", "Copilot CLI", "audit.assistants.copilot"),
)

ASSISTANTS: Assistants = {assistant.name: assistant for assistant in _ALL}
DEFAULT = CLAUDE = ASSISTANTS["claude"]  # where a hook's command or a user names none


def assistant_named(name: str) -> Assistant:
    if name not in ASSISTANTS:
        raise Failure(f"this hook-audit does not know the assistant `{name}`; upgrade it")
    return ASSISTANTS[name]


def present() -> list[Assistant]:
    """Those that the user has; the default one where there is none."""
    return [assistant for assistant in _ALL if assistant.setup.is_present()] or [DEFAULT]
