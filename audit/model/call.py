"""One hook call, in the same form for every assistant."""

from typing import Any, NamedTuple

from msgspec import Struct

from audit.model.actions import Action, Edit, FileEdit, Other, Run
from storage.call_facts import Moment


class Guise(NamedTuple):
    """A call as the users' rules see it. A patch has one for each file."""

    tools: tuple[str, ...]  # the client's name, and those that Claude Code may have for it
    fields: dict[str, Any]  # the client's, and Claude Code's


class Call(Struct, frozen=True, kw_only=True):
    """Nothing in it is redacted: rules judge the original."""

    assistant: str
    moment: Moment
    cwd: str
    project: str
    session: str | None = None
    agent: str | None = None  # the subagent that it comes from
    event: str = ""  # the client's own name for the moment

    # Before and after a tool runs.
    tool: str | None = None
    id: str | None = None
    input: dict[str, Any] = {}  # as the client sent it, for the users' own rules
    action: Action = Other()
    guises: tuple[Guise, ...] = ()  # none where the tool and its input are Claude Code's own
    fingerprint: str | None = None  # of the input, where the id is one of our making
    has_failed: bool = False
    is_outcome_told: bool = True  # by its client; if not, it may have failed all the same
    ran_ms: int | None = None  # without the wait for permission

    # At a stop or an end.
    closing_message: str | None = None
    was_held: bool = False  # a hook has made the assistant go on once already
    transcripts: tuple[str, ...] = ()

    @property
    def as_rules_see_it(self) -> tuple[Guise, ...]:
        return self.guises or (Guise((self.tool or "",), self.input),)

    @property
    def fields(self) -> dict[str, Any]:
        return self.as_rules_see_it[0].fields

    @property
    def command(self) -> str | None:
        return self.action.command if isinstance(self.action, Run) else None

    @property
    def edits(self) -> tuple[FileEdit, ...]:
        return self.action.files if isinstance(self.action, Edit) else ()
