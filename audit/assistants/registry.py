"""Every assistant that we know."""

from audit.assistants.claude import folder, protection, setup, transcripts, wire
from audit.model.assistant import Assistant, Assistants
from storage.errors import Failure

CLAUDE = Assistant(folder.NAME, "Claude Code", wire, setup, protection, transcripts)

DEFAULT = CLAUDE  # where a hook's command or a user names none
ASSISTANTS: Assistants = {assistant.name: assistant for assistant in (CLAUDE,)}


def assistant_named(name: str) -> Assistant:
    if name not in ASSISTANTS:
        raise Failure(f"this hook-audit does not know the assistant `{name}`; upgrade it")
    return ASSISTANTS[name]
