"""Paging through the rows of `protokoll`, and following them."""

from collections.abc import Iterable, Iterator

from storage.filters import ANY_ROW, Condition, both
from storage.reader import Row, Source

_ROWS_AT_ONCE, _MOST_IDS = 500, 100_000
_LATE_IDS = 2000  # on a server, a row may become visible after rows with higher ids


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
        return list(by_ids(self._source, changed, self._where))

    def _last_id(self) -> int:
        return int(next(self._source.rows("SELECT MAX(id) AS id FROM protokoll"))["id"] or 0)

    def _watched(self) -> dict[int, str]:
        older = _listed([0, *(id for id in self._statuses if id <= self._floor)])
        sql = f"SELECT id, status FROM protokoll WHERE id > {self._floor:d} OR id IN {older}"
        return {row["id"]: row["status"] for row in self._source.rows(sql)}


def newest_first(source: Source, where: Condition, count: int) -> Iterator[Row]:
    """Only ids are sorted, and in growing pages, so that no more text is read than is asked for."""
    sql, parameters = where
    while True:
        count = min(count, _MOST_IDS)
        order = f"ORDER BY timestamp DESC, id DESC LIMIT {count:d}"
        page = list(source.rows(f"SELECT id, timestamp FROM protokoll WHERE {sql} {order}", parameters))
        yield from by_ids(source, [row["id"] for row in page])
        if len(page) < count or not page:
            return
        older = "timestamp <= :last_time AND (timestamp < :last_time OR id < :last_id)"
        sql, parameters = both(where, (older, {"last_time": page[-1]["timestamp"], "last_id": page[-1]["id"]}))
        count *= 8


def by_ids(source: Source, ids: list[int], where: Condition = ANY_ROW) -> Iterator[Row]:
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        some = ids[start : start + _ROWS_AT_ONCE]
        sql = f"SELECT * FROM protokoll WHERE id IN {_listed(some)} AND {where[0]}"
        rows = {row["id"]: row for row in source.rows(sql, where[1])}
        yield from (rows[id] for id in some if id in rows)


def _listed(ids: Iterable[int]) -> str:
    return f"({', '.join(f'{id:d}' for id in ids)})"
