"""Shipping the rows of one derived table."""

import os
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from storage.batches import batched
from storage.reader import Reader, Row
from storage.server.connection import Inserter, Server, table_of
from storage.server.errors import Refused
from storage.server.layout import Layout
from storage.server.shipped import CALLS, VERSIONS
from storage.server.siblings import Siblings
from storage.server.streams import Family, Stream
from storage.server.sums.keeping import Block, block_of

_NEW = "origin_seq > :after AND origin_seq <= :until ORDER BY origin_seq, origin_item"
_CHANGED = "changed_seq > origin_seq AND changed_seq > :after AND changed_seq <= :until AND +origin_seq <= :after"
_LATEST_VERSIONS = "SELECT file_path, MAX(version) FROM file_backup_history WHERE file_path IN :paths GROUP BY 1"
_SAVING_CALLS = """SELECT origin_seq FROM calls WHERE +origin_seq <= :until
    AND tool_use_id IN (SELECT tool_use_id FROM file_versions WHERE origin_seq > :after AND origin_seq <= :until)"""
_AT_ONCE = 2000


def is_left_to_old_rows(row: Row, old_until: str | None) -> bool:
    """The old script has logged the calls of that time already."""
    return bool(old_until and row.get("source") == "import" and row["timestamp"] <= old_until)


class RowShipper:
    def __init__(
        self,
        server: Server,
        family: Family,
        stream: Stream,
        layout: Layout,
        text_of: Callable[[str], bytes | None],
        on_refusal: Callable[[int, Refused], object],
        touched: set[Block],
    ) -> None:
        """`touched` gains the blocks whose sums are no longer true."""
        self._touched = touched
        self._server, self._family, self._stream, self._layout = server, family, stream, layout
        self._table, self._text_of, self._on_refusal = layout.table, text_of, on_refusal

    def ship(self, reader: Reader, after: int, until: int) -> None:
        """A row goes with the event that created it, so that the server's ids follow the journal's order."""
        span = {"after": after, "until": until}
        if self._table is not VERSIONS:
            self.renew(reader.rows(f"{self._table.selection} WHERE {_CHANGED}", span))
        self._add(reader.rows(f"{self._table.selection} WHERE {_NEW}", span))
        self._touch_saving_calls(reader, span)

    def ship_again(self, reader: Reader, seq: int) -> None:
        self.renew(reader.rows(f"{self._table.selection} WHERE origin_seq = ? ORDER BY origin_item", (seq,)))
        self._touch_saving_calls(reader, {"after": seq - 1, "until": seq})

    def renew(self, rows: Iterable[Row]) -> None:
        """Update the rows, and add those that this stream does not have."""
        origin = itemgetter("origin_seq", "origin_item")
        keys = ("stream_id", "origin_seq", "origin_item")
        self._add(
            row for row in rows if not self._update(row, dict(zip(keys, (self._stream.id, *origin(row)), strict=True)))
        )

    def _touch_saving_calls(self, reader: Reader, span: Row) -> None:
        """A version counts as an edit by its call."""
        if self._table is VERSIONS:
            calls = reader.tuples(_SAVING_CALLS, span)
            self._touched.update(block_of(CALLS.name, self._stream.id, seq) for (seq,) in calls)

    def _touch(self, row: Row, stream_id: int) -> None:
        if self._table is not VERSIONS:
            self._touched.add(block_of(self._table.name, stream_id, row["origin_seq"]))

    def _update(self, row: Row, where: Row) -> bool:
        stored, _ = self._stored(row)
        self._touch(row, where["stream_id"])
        changes = {name: stored[name] for name in self._layout.written if name != "version"}
        try:
            if self._server.is_enrolled:
                return self._change_by_procedure(stored, where)
            return bool(self._server.update(self._table.name, changes, where))
        except Refused as refusal:
            self._on_refusal(row["origin_seq"], refusal)
            return True

    def _change_by_procedure(self, stored: Row, where: Row) -> bool:
        name = self._table.name
        id = self._server.value(table_of(name, "id", *where).select().filter_by(**where))
        if id and self._table is not VERSIONS:
            self._server.call(f"change_{name}", *map(stored.get, self._layout.changing), id)
        return bool(id)

    def _add(self, rows: Iterator[Row]) -> None:
        values = itemgetter(*self._layout.written)
        inserter = Inserter(self._server, self._table.name, self._layout.written, self._on_refusal)
        for some in batched(rows, _AT_ONCE):
            if self._table is CALLS:
                some = [row for row in some if not is_left_to_old_rows(row, self._stream.old_until)]
            if len(self._family.streams) > 1:
                some = list(self._not_held_by_siblings(some))
            if self._table is VERSIONS:
                self._number(some)
            for row in some:
                stored, size = self._stored(row)
                self._touch(row, self._stream.id)
                inserter.add(row["origin_seq"], values(stored), size)
            inserter.flush()

    def _not_held_by_siblings(self, rows: list[Row]) -> Iterator[Row]:
        siblings = Siblings(self._server, self._family, self._stream, self._table, rows)
        for row in rows:
            twin = siblings.twin_of(row)
            if twin and siblings.is_outdated_by(twin, row):
                self._update(row, {"id": twin["id"], "stream_id": twin["stream_id"]})
            elif not siblings.stand_in_for(row):
                yield row

    def _number(self, rows: list[Row]) -> None:
        """Versions go on from the server's latest, one machine at a time. MySQL ignores spaces that end a path."""
        self._take_turn()
        paths = iter({row["file_path"] for row in rows})
        latest = {path.rstrip(" "): last or 0 for path, last in self._latest_versions(paths)}
        for row in rows:
            path = row["file_path"].rstrip(" ")
            row["version"] = latest[path] = latest.get(path, 0) + 1

    def _take_turn(self) -> None:
        """By writing: a cluster's locks hold on one node only, but of two writes to one row it undoes one."""
        mark = os.urandom(8).hex()
        if self._server.is_enrolled:
            self._server.call("take_turn", mark)
        else:
            self._server.update("audit_settings", {"value": mark}, {"name": "numbering"})

    def _latest_versions(self, paths: Iterator[str]) -> Iterator[tuple[str, int | None]]:
        if self._server.is_enrolled:
            yield from ((path, self._server.call("latest_version", path)) for path in paths)
        for some in batched(paths, 50):
            yield from self._server.tuples(_LATEST_VERSIONS, {"paths": tuple(some)})

    def _stored(self, row: Row) -> tuple[Row, int]:
        """The row as the server is to hold it, and the size of its texts."""
        stored, size = self._layout.stored(row) | {"stream_id": self._stream.id}, 0
        for name, digest in self._table.texts.items():
            if row[digest] and (data := self._text_of(row[digest])) is not None:
                stored[name] = data if self._table is VERSIONS else self._layout.text(data)
                size += len(data)
        return stored, size
