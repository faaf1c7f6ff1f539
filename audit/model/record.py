"""What a payload or a transcript says, taken apart for the journal. Nothing in it is redacted yet."""

from typing import Any, NamedTuple

from msgspec import Struct, field

from audit.model.actions import Action, Other
from storage.call_facts import Stage, Status
from storage.usage_facts import Reading

Payload = dict[str, Any]

MAX_ID_CHARS, MAX_PATH_CHARS = 255, 4096
SETTLED_AFTER_US = 3600 * 10**6  # in a transcript, what has had no answer for this long is abandoned, until one comes


class Report(Struct, kw_only=True):
    """About one prompt or tool call."""

    stage: Stage
    status: Status
    tool: str | None = None  # none for a prompt
    id: str | None = None
    given: Any = None  # the prompt, or the tool's input
    action: Action = Other()
    response: Payload | None = None  # as `protokoll.response` is to hold it
    tool_ms: int | None = None
    is_repeat: bool = False  # it counts only if the call has had no answer of its own


class Closing(NamedTuple):
    """The answer to a session's open prompts."""

    status: Status
    response: Payload
    again: bool  # a hook made the assistant go on, and this answer replaces the last one


class Record(Struct, kw_only=True):
    """Of a hook's payload."""

    rest: Payload  # all that no other field has
    id_fields: tuple[str, ...] = ()  # the keys by which the client pairs its events; no user's pattern may mask them
    session: str | None = None
    agent: str | None = None
    prompt_id: str | None = None
    cwd: str | None = None
    reports: list[Report] = field(default_factory=list)
    closing: Closing | None = None
    ends_session: bool = False


class Entry(Struct, kw_only=True):
    """A prompt or tool call in a transcript. One whose request came before the stretch has the stage `answer`."""

    report: Report
    session: str
    time_us: int
    answered_us: int | None = None
    uuid: str | None = None  # of a prompt's line
    agent: str | None = None
    prompt_id: str | None = None
    cwd: str | None = None


class Piece(NamedTuple):
    """The lines of a transcript that begin between two offsets."""

    assistant: str
    path: str
    start: int
    end: int
    modified_us: int
    is_last: bool = True  # of its file, for now


class Stretch(Struct, kw_only=True):
    """What a piece holds. An unfinished last line is left for the next read."""

    offset: int  # where that goes on
    session: str  # the last that a line has named
    folders: dict[str, str]  # where each session was first seen to work
    entries: list[Entry]
    readings: dict[str, Reading]  # by session
    skipped_lines: int
    unknown_lines: int = 0  # of a type that is newer than the reader
