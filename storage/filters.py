"""Which rows a listing or a report is about."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct

from storage.clock import microseconds, timestamp

Condition = tuple[str, dict[str, Any]]  # SQL and its parameters
ANY_ROW: Condition = ("1 = 1", {})
NO_ROW: Condition = ("1 = 0", {})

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
    sessions: tuple[str, ...] | None = None  # any of these

    def given(self) -> list[str]:
        return [name for name in self.__struct_fields__ if getattr(self, name) is not None]

    def where(self) -> Condition:
        given = {
            name: timestamp(microseconds(value)) if isinstance(value, datetime) else value
            for name in _CONDITIONS
            if (value := getattr(self, name)) is not None
        }
        where = " AND ".join(_CONDITIONS[name] for name in given) or "1 = 1", given
        return where if self.sessions is None else both(where, among("session_id", self.sessions))


def both(one: Condition, other: Condition) -> Condition:
    return f"({one[0]}) AND ({other[0]})", one[1] | other[1]


def either(one: Condition, other: Condition) -> Condition:
    return f"({one[0]}) OR ({other[0]})", one[1] | other[1]


def among(column: str, values: Iterable[str]) -> Condition:
    named = {f"{column}_{number}": value for number, value in enumerate(values)}
    return (f"{column} IN (:{', :'.join(named)})", named) if named else NO_ROW


def with_ids(ids: Iterable[int], column: str = "id") -> Condition:
    listed = ", ".join(f"{id:d}" for id in ids)
    return (f"{column} IN ({listed})", {}) if listed else NO_ROW
