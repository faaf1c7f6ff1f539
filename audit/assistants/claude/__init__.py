"""The adapter for Claude Code."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from audit.assistants.claude import managed, protection, setup, transcripts, wire
    from audit.model.assistant import Parts

    _CHECKED: Parts = wire, setup, managed, protection, transcripts
