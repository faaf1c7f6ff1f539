"""Selecting rows of `protokoll`, from the journal or the server."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from storage.clock import microseconds, timestamp
from storage.reader import Row, Source

_CONDITIONS = {
    "session": "session_id = :session",
    "tool": "tool_name = :tool",
    "status": "status = :status",
    "project": "project = :project",
    "host": "host = :host",
    "user": "user = :user",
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
    since: datetime | None = None
    until: datetime | None = None

    def where(self) -> tuple[str, dict[str, Any]]:
        """An SQL condition and its parameters."""
        given = {
            name: timestamp(microseconds(value)) if isinstance(value, datetime) else value
            for name in _CONDITIONS
            if (value := getattr(self, name)) is not None
        }
        return " AND ".join(_CONDITIONS[name] for name in given) or "1 = 1", given


def latest(source: Source, filters: Filters, limit: int) -> list[Row]:
    """The last rows that match, oldest first."""
    where, parameters = filters.where()
    sql = f"SELECT * FROM protokoll WHERE {where} ORDER BY timestamp DESC, id DESC LIMIT {limit:d}"
    return list(source.rows(sql, parameters))[::-1]


def by_id(source: Source, id: int) -> Row | None:
    return next(source.rows("SELECT * FROM protokoll WHERE id = :id", {"id": id}), None)
