"""Comparing a stream's rows on the server with those that its events give."""

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from operator import itemgetter

from storage.progress import Advance
from storage.reader import Reader, Row
from storage.server import contents, zones
from storage.server.connection import Server
from storage.server.layout import Layout
from storage.server.rows import is_left_to_old_rows
from storage.server.shipped import VERSIONS, Shipped
from storage.server.siblings import Siblings
from storage.server.streams import Family, Stream

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 500, 8 << 20
_origin = itemgetter("origin_seq", "origin_item")
_BETWEEN = """stream_id = :id AND origin_seq BETWEEN :first_seq AND :last_seq
    AND (origin_seq > :first_seq OR origin_item >= :first_item)
    AND (origin_seq < :last_seq OR origin_item <= :last_item)"""


class RowCheck:
    def __init__(
        self,
        server: Server,
        family: Family,
        stream: Stream,
        table: Shipped,
        may_lack: Callable[[str], bool],
        refused: set[int],
    ) -> None:
        """`may_lack` says whether a content may be absent from the server. The rows of `refused` events may too."""
        self._refused = refused
        self._server, self._family, self._stream, self._table, self._may_lack = server, family, stream, table, may_lack
        self._layouts = [Layout(server, table, zone) for zone in zones.used_zones(server) or ["+00:00"]]
        self._compared = [
            name for name in self._layouts[0].written if name not in {*table.texts, "version", "stream_id"}
        ]
        self._values = itemgetter(*self._compared)
        self._latest: dict[str, tuple[int, int]] = {}  # by path, the id and the version
        self.checked = 0
        self.in_flight = 0  # rows whose latest events are not shipped yet

    def flaws(self, derived: Reader, advance: Advance) -> Iterator[str]:
        """The stream's contents have been found intact."""
        name = self._table.name
        for page in _pages(derived.rows(f"{self._table.selection} ORDER BY origin_seq, origin_item")):
            held = self._held(page[0], page[-1])
            due = [row for row in page if row["origin_seq"] not in self._refused]
            pairs = ((row, held.get(_origin(row))) for row in due)
            if doubtful := [(row, theirs) for row, theirs in pairs if theirs and not self._is_equal(row, theirs)]:
                yield from self._changed(doubtful, derived)
            for row in self._missed([row for row in due if _origin(row) not in held]):
                yield f"the row of {name} from event {row['origin_seq']} ({row[self._table.times[0]]} UTC) was deleted"
            self.checked += sum(_origin(row) in held for row in page)
            advance(page[-1]["origin_seq"], self._stream.seq)
        count = self._server.value(f"SELECT COUNT(*) FROM {name} WHERE stream_id = :id", {"id": self._stream.id})
        if count != self.checked:
            yield f"{name} has rows that no event made ({count - self.checked:,})"

    def _held(self, first: Row, last: Row) -> dict[tuple[int, int], Row]:
        names = ("first_seq", "first_item", "last_seq", "last_item", "id")
        values = dict(zip(names, (*_origin(first), *_origin(last), self._stream.id), strict=True))
        return {
            _origin(row): row for row in self._server.rows(self._selection, values | {"root": self._family.root_id})
        }

    @cached_property
    def _selection(self) -> str:
        """The server compares the texts with their contents, so that few need to travel."""
        each_text = (
            f"({text} IS NULL AND {digest} IS NULL OR {contents.holds_sql(self._server, digest, text)})"
            for text, digest in self._table.texts.items()
        )
        is_sound = "0" if self._table is VERSIONS else " AND ".join(("1", *each_text))
        columns = ", ".join(name for name in self._layouts[0].written if name not in self._table.texts)
        return f"SELECT id, {columns}, {is_sound} AS is_sound FROM {self._table.name} WHERE {_BETWEEN}"

    def _is_equal(self, ours: Row, theirs: Row) -> bool:
        return bool(theirs["is_sound"]) and self._values(self._layouts[-1].stored(ours)) == self._values(theirs)

    def _changed(self, pairs: list[tuple[Row, Row]], derived: Reader) -> Iterator[str]:
        name, ids = self._table.name, tuple(theirs["id"] for _, theirs in pairs)
        sql = f"SELECT {', '.join(('id', *self._table.texts))} FROM {name} WHERE id IN :ids"
        their_texts = {row["id"]: row for row in self._server.rows(sql, {"ids": ids})}
        digests = {theirs[digest] for _, theirs in pairs for digest in self._table.texts.values()} - {None}
        found = contents.fetch(self._server, self._family.root_id, digests)
        texts = {content.digest: content.plain() for content in found if content.is_intact()}
        for ours, theirs in pairs:
            expected = ours | self._first_texts(ours, theirs, derived)
            if column := self._difference(expected, theirs | their_texts[theirs["id"]], texts):
                yield f"row {theirs['id']} of {name} was changed ({column})"

    def _missed(self, absent: list[Row]) -> list[Row]:
        """A row from before the stream began is its parent's business, unless it has changed since."""
        stream = self._stream
        since = "changed_seq" if stream.is_finished else "origin_seq"
        due = [row for row in absent if row[since] >= stream.first_seq]
        siblings = Siblings(self._server, self._family, stream, self._table, due)
        old_until = stream.old_until if self._layouts[0].is_adopted else None
        return [row for row in due if not is_left_to_old_rows(row, old_until) and not siblings.stand_in_for(row)]

    def _first_texts(self, ours: Row, theirs: Row, derived: Reader) -> Row:
        """An enrolled machine's row keeps the text that it first came with, though a later event replaces it."""
        differing = [name for name in self._table.texts.values() if theirs[name] and theirs[name] != ours[name]]
        if not (differing and self._stream.machine and "event_seqs" in ours):
            return {}
        events = filter(None, map(derived.event, map(int, ours["event_seqs"].split(","))))
        own = [digest for event in events for digest in event.digests()]
        for digest in own:  # which grow meanwhile
            own += filter(None, [derived.replacement(digest)])
        return {name: theirs[name] for name in differing if theirs[name] in own}

    def _difference(self, ours: Row, theirs: Row, texts: dict[str, bytes]) -> str | None:
        if self._table is VERSIONS and not self._is_in_order(theirs):
            return "version"
        is_in_flight = not self._stream.is_finished and theirs["changed_seq"] != ours["changed_seq"]
        self.in_flight += is_in_flight
        compared = self._table.steady if is_in_flight else self._compared
        versions = [layout.stored(ours) for layout in self._layouts]
        differences = [[name for name in compared if stored[name] != theirs[name]] for stored in versions]
        texts_that_differ = (
            name
            for name, digest in self._table.texts.items()
            if not (is_in_flight and theirs[digest] not in texts)
            and not self._is_same_text(name, theirs[name], theirs[digest], texts)
        )
        fewest = min(differences, key=len)
        return next(chain(fewest, texts_that_differ), None)

    def _is_in_order(self, theirs: Row) -> bool:
        """No event says which number the server gave a version, but it gave them out in the order of the ids."""
        id, version = self._latest.get(theirs["file_path"], (0, 0))
        self._latest[theirs["file_path"]] = theirs["id"], theirs["version"]
        return bool(theirs["version"] != version and (theirs["id"] > id) == (theirs["version"] > version))

    def _is_same_text(self, name: str, theirs: str | bytes | None, digest: str | None, texts: dict[str, bytes]) -> bool:
        if theirs is None or digest not in texts:
            return theirs is None and (digest is None or self._may_lack(digest))
        if self._table is VERSIONS or not isinstance(theirs, str):
            return theirs == texts[digest]
        is_reformatted = self._layouts[0].types[name].name == "json"
        return _meaning(theirs) == _meaning(texts[digest]) if is_reformatted else theirs.encode() == texts[digest]


def _pages(rows: Iterator[Row]) -> Iterator[list[Row]]:
    page: list[Row] = []
    size = 0
    for row in rows:
        page.append(row)
        size += row.get("file_size") or 4 * row.get("tokens_total", 0)
        if len(page) == _ROWS_AT_ONCE or size > _BYTES_AT_ONCE:
            yield page
            page, size = [], 0
    if page:
        yield page


def _meaning(text: str | bytes) -> object:
    """MySQL's JSON type sorts keys, and rounds fractions and whole numbers beyond 64 bits."""

    def rounded(number: str) -> tuple[str]:
        return (f"{float(number):.12g}",)

    def whole(number: str) -> tuple[str]:
        return (str(int(number)),) if -(2**63) <= int(number) < 2**64 else rounded(number)

    return json.loads(text, parse_float=rounded, parse_int=whole)
