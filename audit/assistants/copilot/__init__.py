"""The adapter for Copilot CLI."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from audit.assistants.copilot import protection, setup, transcripts, wire
    from audit.model.assistant import Parts

    _CHECKED: Parts = wire, setup, protection, transcripts
