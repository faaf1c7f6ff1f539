"""Paging through the rows of `protokoll`, and following them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from storage.batches import batched
from storage.filters import ANY_ROW, Condition, both, with_ids
from storage.reader import Row, Source

_ROWS_AT_ONCE, _MOST_IDS = 500, 100_000
_LATE_IDS = 2000  # on a server, a row may become visible after rows with higher ids
# To SQLite, a comment. Without it, MariaDB goes through all rows of an enrolled machine for a few ids.
_IDS_FIRST = "/*! STRAIGHT_JOIN */"


class Position(NamedTuple):
    """Of a row, in order of time."""

    timestamp: str
    id: int

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(row["timestamp"], row["id"])


def before(place: Position, name: str = "before") -> Condition:
    sql = f"timestamp <= :{name}_time AND (timestamp < :{name}_time OR id < :{name}_id)"
    return sql, {f"{name}_time": place.timestamp, f"{name}_id": place.id}


def after(place: Position, name: str = "after") -> Condition:
    sql = f"timestamp >= :{name}_time AND (timestamp > :{name}_time OR id > :{name}_id)"
    return sql, {f"{name}_time": place.timestamp, f"{name}_id": place.id}


class Follower:
    """Finds the rows that have come or changed their status since it last looked."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._floor = self._last_id() - _LATE_IDS
        self._statuses: dict[int, str] = {}
        self._statuses = self._watched()

    def changed_ids(self) -> list[int]:
        floor, statuses = self._last_id() - _LATE_IDS, self._watched()
        changed = sorted(id for id, status in statuses.items() if self._statuses.get(id) != status)
        self._floor = max(self._floor, floor)
        self._statuses = {id: status for id, status in statuses.items() if id > self._floor or status == "pending"}
        return changed

    def _last_id(self) -> int:
        return int(next(self._source.rows("SELECT MAX(id) AS id FROM protokoll"))["id"] or 0)

    def _watched(self) -> dict[int, str]:
        older, _ = with_ids(id for id in self._statuses if id <= self._floor)
        sql = f"SELECT id, status FROM protokoll WHERE id > {self._floor:d} OR {older}"
        return {row["id"]: row["status"] for row in self._source.rows(sql)}


def in_order(source: Source, where: Condition, count: int, *, oldest_first: bool) -> Iterator[Row]:
    """Only ids are sorted, and in growing pages, so that no more text is read than is asked for."""
    sql, parameters = where
    direction, beyond = ("ASC", after) if oldest_first else ("DESC", before)
    while True:
        count = min(count, _MOST_IDS)
        order = f"ORDER BY timestamp {direction}, id {direction} LIMIT {count:d}"
        page = list(source.rows(f"SELECT id, timestamp FROM protokoll WHERE {sql} {order}", parameters))
        yield from by_ids(source, [row["id"] for row in page])
        if len(page) < count or not page:
            return
        sql, parameters = both(where, beyond(Position.of(page[-1]), "last"))
        count *= 8


def by_ids(source: Source, ids: list[int], where: Condition = ANY_ROW, columns: str = "*") -> Iterator[Row]:
    for some in batched(ids, _ROWS_AT_ONCE):
        sql = f"SELECT {_IDS_FIRST} {columns} FROM protokoll WHERE {with_ids(some)[0]} AND ({where[0]})"
        rows = {row["id"]: row for row in source.rows(sql, where[1])}
        yield from (rows[id] for id in some if id in rows)
