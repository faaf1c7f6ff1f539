"""One hook call, in the same form for every assistant."""

from typing import Any

from msgspec import Struct

from audit.model.actions import Action, Edit, FileEdit, Other, Run
from storage.call_facts import Moment


class Call(Struct, frozen=True, kw_only=True):
    """Nothing in it is redacted: rules judge the original."""

    assistant: str
    moment: Moment
    cwd: str
    project: str
    session: str | None = None
    event: str = ""  # the client's own name for the moment

    # Before and after a tool runs.
    tool: str | None = None
    id: str | None = None
    input: dict[str, Any] = {}  # as the client sent it, for the users' own rules
    action: Action = Other()
    has_failed: bool = False

    # At a stop or an end.
    closing_message: str | None = None
    was_held: bool = False  # a hook has made the assistant go on once already
    transcripts: tuple[str, ...] = ()

    @property
    def command(self) -> str | None:
        return self.action.command if isinstance(self.action, Run) else None

    @property
    def edits(self) -> tuple[FileEdit, ...]:
        return self.action.files if isinstance(self.action, Edit) else ()
