"""Which rows a listing or a report is about."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from storage.clock import microseconds, timestamp

Condition = tuple[str, dict[str, Any]]  # SQL and its parameters
ANY_ROW: Condition = ("1 = 1", {})

_CONDITIONS = {
    "session": "session_id = :session",
    "tool": "tool_name = :tool",
    "status": "status = :status",
    "project": "project = :project",
    "host": "host = :host",
    "user": "user = :user",
    "assistant": "assistant = :assistant",
    "since": "timestamp >= :since",
    "until": "timestamp < :until",
}


class Filters(Struct, frozen=True):
    session: str | None = None
    tool: str | None = None
    status: str | None = None
    project: str | None = None
    host: str | None = None
    user: str | None = None
    assistant: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def where(self) -> Condition:
        given = {
            name: timestamp(microseconds(value)) if isinstance(value, datetime) else value
            for name in _CONDITIONS
            if (value := getattr(self, name)) is not None
        }
        return " AND ".join(_CONDITIONS[name] for name in given) or "1 = 1", given


def both(one: Condition, other: Condition) -> Condition:
    return f"({one[0]}) AND ({other[0]})", one[1] | other[1]


def mentioning(tools: list[str], words: list[str]) -> Condition:
    """The calls of these tools whose request has any of these words, which are in lower case."""
    values = {f"word_{number}": f"%{word}%" for number, word in enumerate(words)}
    mentions = " OR ".join(f"LOWER(request) LIKE :{name}" for name in values)
    names = {f"tool_{number}": tool for number, tool in enumerate(tools)}
    return f"tool_name IN (:{', :'.join(names)}) AND ({mentions})", values | names
