"""The server as a `Source`: every machine's rows and the old scripts', under the journal's names and in UTC."""

import re
import sqlite3
from collections.abc import Iterator
from functools import cache, cached_property

from storage.event import Content, Event
from storage.reader import Row
from storage.server import contents, schema, streams
from storage.server.connection import NO_VALUES, Server, Values
from storage.server.layout import Layout
from storage.server.shipped import CALLS, SHIPPED

_VIEWS = {table.name: (table, (*table.columns, "stream_id")) for table in SHIPPED}
_VIEWS |= {"calls": _VIEWS[CALLS.name], CALLS.name: (CALLS, CALLS.public)}


class Views:
    def __init__(self, server: Server, timezone: str | None) -> None:
        self._view = cache(lambda name: Layout(server, _VIEWS[name][0], timezone).view(_VIEWS[name][1]))
        # From 3.35 on, SQLite would copy the whole table for a query that names it twice.
        self._as = "AS" if server.is_mysql or sqlite3.sqlite_version_info < (3, 35) else "AS NOT MATERIALIZED"

    def around(self, sql: str) -> str:
        """A WITH clause puts a view in the place of each table, which needs no right beyond SELECT."""
        named = (name for name in _VIEWS if re.search(rf"(FROM|JOIN)\s+{name}\b", sql))
        views = [f"{name} {self._as} ({self._view(name)})" for name in named]
        rest = re.sub(r"^\s*WITH\b", ",", sql)
        return f"WITH {', '.join(views)} {rest}" if views else sql


class Fleet:
    def __init__(self, server: Server, timezone: str | None) -> None:
        schema.require_current(server)
        self.server, self._views = server, Views(server, timezone)

    def rows(self, sql: str, parameters: Values = NO_VALUES, /) -> Iterator[Row]:
        return self.server.rows(self._views.around(sql), parameters)

    def text(self, digest: str) -> Content | None:
        content = next(contents.fetch(self.server, None, [digest]), None)
        if not content and digest in self._replacements:
            return self.text(self._replacements[digest])
        return content

    @cached_property
    def _replacements(self) -> dict[str, str]:
        ids = tuple(id for family in streams.families(self.server) for id in family.ids)
        return streams.replacements(self.server, ids)

    def events_of_call(self, id: int) -> list[Event]:
        """An old script's row has none."""
        sql = "SELECT stream_id, event_seqs FROM protokoll WHERE id = :id AND event_seqs IS NOT NULL"
        return [
            event
            for stream_id, seqs in self.server.tuples(sql, {"id": id})
            for family in streams.families(self.server)
            for stream in family.streams
            if stream.id == stream_id
            for event in family.events(self.server, stream, list(map(int, seqs.split(","))))
        ]
