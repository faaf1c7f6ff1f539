"""A shipped table as one server has it: made by us, or adopted with the old script's types and time zone."""

from functools import cached_property

from storage.reader import Row
from storage.server.connection import ColumnType, Server
from storage.server.shipped import Shipped
from storage.server.zones import Zone, current_zone

_NO_TIME = "TIMESTAMP'1970-01-01 00:00:00'"
_NEWEST_OLD = """SELECT MAX(time) FROM (SELECT {time} AS time FROM {table}
    WHERE stream_id IS NULL AND origin_seq IS NULL AND origin_item IS NULL ORDER BY id DESC LIMIT 1000) AS newest"""


class Layout:
    def __init__(self, server: Server, table: Shipped, timezone: str | None) -> None:
        self.table, self._server, self._timezone = table, server, timezone
        self.types = server.columns(table.name)
        self.is_adopted = "time_utc" in self.types
        names = [*table.columns, "stream_id"]
        if self.is_adopted:
            names.append("time_utc")
        generated = {name for name, type in self.types.items() if type.is_generated}
        self.written = tuple(name for name in names if name not in generated)

    @property
    def changing(self) -> tuple[str, ...]:
        """The columns that a later event may change."""
        lasting = {*self.table.steady, *self.table.fixed, "stream_id", "origin_seq", "origin_item"}
        return tuple(name for name in self.written if name not in lasting)

    @cached_property
    def zone(self) -> Zone:
        return current_zone(self._server, self._timezone)

    def stored(self, row: Row) -> Row:
        """The row with its times as this table holds them: in its zone, and cut to its precision."""
        if not self.is_adopted:
            return row
        stored = row | {"time_utc": row[self.table.times[0]]}
        for name in self.table.times:
            if time := row[name]:
                stored[name] = self._as_held(time, self.types[name])
        return stored

    def text(self, data: bytes) -> str | bytes:
        """MySQL takes in bytes quicker than characters. An old table's columns may be JSON, or not UTF-8."""
        text = data.decode(errors="replace")
        return text.encode() if self._server.is_mysql and not self.is_adopted else text

    def _as_held(self, utc: str, column: ColumnType) -> str:
        time = utc if column.name == "timestamp" else self.zone.local(utc)
        seconds, _, fraction = time.partition(".")
        return f"{seconds}.{fraction[: column.fraction]}" if column.fraction else seconds

    def view(self, columns: tuple[str, ...]) -> str:
        """A SELECT in which old rows and ours look like the journal's."""
        sql = {}
        if self.is_adopted:
            sql = {**self.table.of_old_rows, **{name: self._in_utc(name) for name in self.table.times}}
            sql[self.table.times[0]] = f"COALESCE(time_utc, {self.old_time()}, {_NO_TIME})"
        listed = ", ".join(f"{sql.get(name, name)} AS {name}" for name in ("id", *columns))
        return f"SELECT {listed} FROM {self._server.qualified(self.table.name)}"

    def newest_old_time(self) -> str | None:
        if not self.is_adopted:
            return None
        server, sql = self._server, str(self.newest_old_time_sql())
        newest: str | None = server.call("newest_old_time") if server.is_enrolled else server.value(sql)
        return newest

    def newest_old_time_sql(self) -> str | None:
        return _NEWEST_OLD.format(time=self.old_time(), table=self.table.name) if self.is_adopted else None

    def old_time(self) -> str:
        """The request's time, where the table has one, and else the row's own."""
        return f"COALESCE({', '.join(map(self._in_utc, reversed(self.table.times[:2])))})"

    def _in_utc(self, column: str) -> str:
        """A TIMESTAMP follows the session, which is in UTC. The arithmetic turns a zero date into NULL."""
        return f"{column} + INTERVAL 0 SECOND" if self.types[column].name == "timestamp" else self.zone.utc_sql(column)
