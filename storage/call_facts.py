"""The facts about prompts and tool calls, which are the same for every assistant, and the texts that they point at."""

import re
from typing import Any, Literal, NotRequired, TypedDict

import msgspec

from storage.event import Part

# `end` is that of a subagent, a session or a failed turn, which nothing can hold up. `batch` follows a message's calls.
Moment = Literal["start", "prompt", "before", "permission", "after", "batch", "stop", "end", "other"]
Kind = Literal["run", "edit", "read", "sql", "other"]
Stage = Literal["request", "permission", "answer", "whole"]
Status = Literal["pending", "completed", "failed", "blocked", "rejected", "abandoned", "unknown"]

HAVE_RUN = ("completed", "failed", "unknown")  # as text, it is SQL too

ENVELOPE = ("event", "tool_name")  # the keys of a stored request that are not its content

_ID_NAME, _ID_NUMBER, _MAX_IDS = r"(?:\w{1,29}_)?id", r"0|[1-9][0-9]{0,11}", 8


class CallFact(TypedDict):
    """An item of the fact `calls`: what one event says about one prompt or tool call."""

    stage: Stage
    status: Status
    tool: NotRequired[str]  # absent for a prompt
    kind: NotRequired[Kind]
    id: NotRequired[str]
    fingerprint: NotRequired[str]  # of the input, where the client sends no id
    request: NotRequired[Part]
    response: NotRequired[Part]
    answered_us: NotRequired[int]  # where that is not the event's own time
    tool_ms: NotRequired[int]
    rule: NotRequired[str]
    ids: NotRequired[dict[str, int]]  # the numeric ids in the input, which outlast its erasure
    targets: NotRequired[list[str]]  # the hosts and guests that a command reaches; format 1 has none
    uuid: NotRequired[str]  # of an imported prompt's line in the transcript
    path: NotRequired[str]  # of the file that an imported call edited


class TurnFact(TypedDict):
    """The fact `turn`: the answer to the session's open prompts."""

    status: Status
    response: Part
    again: NotRequired[bool]  # a hook made the assistant go on, and this answer replaces the last one
    answered_us: NotRequired[int]  # where the event came later


def is_setback(status: Status) -> bool:
    """Whether the answer is an error or a refusal, in the place of what was asked for."""
    return status not in ("completed", "unknown")


def tool_request(tool: str, given: Any) -> dict[str, Any]:
    """As `protokoll.request` holds it for every assistant, since users' queries read these keys."""
    return {"event": "PreToolUse", "tool_name": tool, "tool_input": given}


def prompt_request(prompt: Any) -> dict[str, Any]:
    return {"event": "UserPromptSubmit", "prompt": prompt}


def tool_response(response: Any) -> dict[str, Any]:
    return {"tool_response": response}


def input_in(request: str | bytes | None) -> Any:
    """Of a stored request: the tool's input. None where it is erased or unreadable, as in an old script's row."""
    return _field(request, "tool_input")


def prompt_in(request: str | bytes | None) -> Any:
    return _field(request, "prompt")


def response_in(response: str | bytes | None) -> Any:
    return _field(response, "tool_response")


def _field(stored: str | bytes | None, name: str) -> Any:
    try:
        value = msgspec.json.decode(stored or "null")
    except (msgspec.DecodeError, RecursionError):
        return None
    return value.get(name) if isinstance(value, dict) else None


def ids_of(given: Any) -> dict[str, int]:
    """The fact `ids` of a call: the numbers in its input that name things. Unlike its text, they outlive a prune."""
    if not isinstance(given, dict):
        return {}
    names = [name for name in given if name.endswith("id") and re.fullmatch(_ID_NAME, name)]
    return {name: int(given[name]) for name in names[:_MAX_IDS] if re.fullmatch(_ID_NUMBER, str(given[name]))}


def parsed(text: str | None) -> Any:
    """A stored request or response. An old script's need not be JSON."""
    try:
        return None if text is None else msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text


def unwrapped(stored: str | None) -> Any:
    """A stored request or response without its envelope."""
    value = parsed(stored)
    if not isinstance(value, dict):
        return value
    fields = {name: item for name, item in value.items() if name not in ENVELOPE}
    return next(iter(fields.values())) if len(fields) == 1 and "error" not in fields else fields
