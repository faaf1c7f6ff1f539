"""Rows that two streams of one journal have in common.

A journal that comes back from a backup derives again what the server has from the stream that it left: the calls
that were open at the time, and whatever it imports from the transcripts. Those must not count twice.
"""

from collections.abc import Hashable, Iterator, Sequence

from storage.reader import Row
from storage.server.connection import Server
from storage.server.shipped import Shipped
from storage.server.streams import Family, Stream


class Siblings:
    def __init__(self, server: Server, family: Family, stream: Stream, table: Shipped, rows: Sequence[Row]) -> None:
        """Looks up what the journal's other streams hold of these rows."""
        self._table = table
        self._held: dict[Hashable, Row] = {}
        # Up to this event, another stream's chain is the same as this one's.
        self._shared = {other.id: _last_shared(family, stream, other) for other in family.streams if other != stream}
        if not self._shared or not rows:
            return
        columns = ", ".join(name for name in table.columns if name not in table.texts)
        sql = f"SELECT id, stream_id, {columns} FROM {table.name} WHERE stream_id IN :ids AND {{}} IN :wanted"
        for name in ("session_id", "origin_seq"):
            values = {"ids": tuple(self._shared), "wanted": tuple({row[name] for row in rows})}
            for held in server.rows(sql.format(name), values):
                is_shared = held["origin_seq"] <= self._shared[held["stream_id"]]
                self._held |= dict.fromkeys(self._keys(held, is_shared), held)

    def twin_of(self, row: Row) -> Row | None:
        return next((self._held[key] for key in self._keys(row, True) if key in self._held), None)

    def is_outdated_by(self, twin: Row, row: Row) -> bool:
        """The twin is an earlier state of this very row, and says nothing that would be lost with it."""
        is_untouched = twin["changed_seq"] <= self._shared[twin["stream_id"]] < row["changed_seq"]
        return is_untouched and twin["origin_seq"] == row["origin_seq"] and self._table.is_echo(twin)

    def stand_in_for(self, row: Row) -> bool:
        return self._table.is_echo(row) and self.twin_of(row) is not None

    def _keys(self, row: Row, by_origin: bool) -> Iterator[Hashable]:
        if by_origin:
            yield row["origin_seq"], row["origin_item"]
        if identity := self._table.identity(row):
            yield identity


def _last_shared(family: Family, one: Stream, other: Stream) -> int:
    apart = set(family.lineage(one)) ^ set(family.lineage(other))
    return min(stream.first_seq for stream in apart) - 1
