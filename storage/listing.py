"""Selecting rows of `protokoll`, from the journal or the server."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from storage.clock import microseconds, timestamp
from storage.errors import Failure
from storage.reader import Row, Source

Condition = tuple[str, dict[str, Any]]  # SQL and its parameters

ANY_ROW: Condition = ("1 = 1", {})

_ROWS_AT_ONCE, _MOST_IDS = 500, 100_000
_LATE_IDS = 2000  # on a server, a row may become visible after rows with higher ids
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

    def where(self) -> Condition:
        given = {
            name: timestamp(microseconds(value)) if isinstance(value, datetime) else value
            for name in _CONDITIONS
            if (value := getattr(self, name)) is not None
        }
        return " AND ".join(_CONDITIONS[name] for name in given) or "1 = 1", given


def both(one: Condition, other: Condition) -> Condition:
    return f"({one[0]}) AND ({other[0]})", one[1] | other[1]


def latest(
    source: Source,
    filters: Filters,
    limit: int,
    *,
    where: Condition = ANY_ROW,
    keep: Callable[[Row], bool] | None = None,
) -> list[Row]:
    """The last rows that match and are kept, oldest first."""
    newest = _newest_first(source, both(filters.where(), where), limit * 4 if keep else limit)
    return list(islice(filter(keep, newest), limit))[::-1]


def by_id(source: Source, id: int) -> Row | None:
    return next(_by_ids(source, [id]), None)


def required_row(source: Source, id: int) -> Row:
    if row := by_id(source, id):
        return row
    raise Failure(f"there is no prompt or call {id}; `audit log` shows the ids")


def verdicts_of(source: Source, id: int) -> list[Row]:
    """What the rules said about a row. An erased verdict has no reason."""
    verdicts = []
    for event in source.events_of_call(id):
        for verdict in msgspec.json.decode(event.facts).get("verdicts", ()):
            content = source.content(verdict["reason"]["digest"])
            said = msgspec.json.decode(content.plain()) if content else {}
            known = {name: verdict.get(name, False) for name in ("decision", "rule", "observed")}
            verdicts.append(known | {"reason": said.get("reason"), "rewritten_input": said.get("tool_input")})
    return verdicts


class Follower:
    """Finds the rows that have come or changed their status since it last looked."""

    def __init__(self, source: Source, where: Condition) -> None:
        self._source, self._where = source, where
        self._floor = self._last_id() - _LATE_IDS
        self._statuses: dict[int, str] = {}
        self._statuses = self._watched()

    def news(self) -> list[Row]:
        floor, statuses = self._last_id() - _LATE_IDS, self._watched()
        changed = sorted(id for id, status in statuses.items() if self._statuses.get(id) != status)
        self._floor = max(self._floor, floor)
        self._statuses = {id: status for id, status in statuses.items() if id > self._floor or status == "pending"}
        return list(_by_ids(self._source, changed, self._where))

    def _last_id(self) -> int:
        return int(next(self._source.rows("SELECT MAX(id) AS id FROM protokoll"))["id"] or 0)

    def _watched(self) -> dict[int, str]:
        older = _listed([0, *(id for id in self._statuses if id <= self._floor)])
        sql = f"SELECT id, status FROM protokoll WHERE id > {self._floor:d} OR id IN {older}"
        return {row["id"]: row["status"] for row in self._source.rows(sql)}


def _newest_first(source: Source, where: Condition, count: int) -> Iterator[Row]:
    """Only ids are sorted, and in growing pages, so that no more text is read than is asked for."""
    sql, parameters = where
    while True:
        count = min(count, _MOST_IDS)
        order = f"ORDER BY timestamp DESC, id DESC LIMIT {count:d}"
        page = list(source.rows(f"SELECT id, timestamp FROM protokoll WHERE {sql} {order}", parameters))
        yield from _by_ids(source, [row["id"] for row in page])
        if len(page) < count or not page:
            return
        older = "timestamp <= :last_time AND (timestamp < :last_time OR id < :last_id)"
        sql, parameters = both(where, (older, {"last_time": page[-1]["timestamp"], "last_id": page[-1]["id"]}))
        count *= 8


def _by_ids(source: Source, ids: list[int], where: Condition = ANY_ROW) -> Iterator[Row]:
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        some = ids[start : start + _ROWS_AT_ONCE]
        sql = f"SELECT * FROM protokoll WHERE id IN {_listed(some)} AND {where[0]}"
        rows = {row["id"]: row for row in source.rows(sql, where[1])}
        yield from (rows[id] for id in some if id in rows)


def _listed(ids: Iterable[int]) -> str:
    return f"({', '.join(f'{id:d}' for id in ids)})"
