"""The time zone of the DATETIME columns in tables that were adopted from the old scripts."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from storage.clock import now_us, timestamp
from storage.errors import Failure
from storage.server.connection import Server
from storage.server.errors import Refused

_QUARTER_HOUR = timedelta(minutes=15)  # no zone changes its offset in between
_FIRST_OLD_ROW = datetime(2020, 1, 1)
_KNOWN = "SELECT name FROM audit_settings WHERE name LIKE 'timezone %' ORDER BY value"


class Zone:
    """`SYSTEM` and offsets are left to the server. Named zones are seldom loaded there, so they are worked out here."""

    def __init__(self, server: Server, name: str) -> None:
        self.name, self._server = name, server
        self._rules = None if name == "SYSTEM" or name[0] in "+-" else ZoneInfo(name)
        self._offsets: dict[datetime, timedelta] = {}

    def local(self, utc: str) -> str:
        moment = datetime.fromisoformat(utc)
        quarter = moment - (moment - _FIRST_OLD_ROW) % _QUARTER_HOUR
        if quarter not in self._offsets:
            self._offsets[quarter] = self._offset(quarter)
        return (moment + self._offsets[quarter]).isoformat(" ", "microseconds")

    def utc_sql(self, column: str) -> str:
        if not self._rules:
            return f"CONVERT_TZ({column}, '{self.name}', '+00:00')"
        moment, cases = _FIRST_OLD_ROW, []
        offset, end = self._offset(moment), datetime.now() + timedelta(days=366)
        while moment < end:
            if self._offset(moment + timedelta(days=1)) == offset:
                moment += timedelta(days=1)
            elif self._offset(moment := moment + _QUARTER_HOUR) != offset:
                cases.append(f"WHEN {column} < '{moment + offset}' THEN {offset.total_seconds():.0f}")
                offset = self._offset(moment)
        return f"{column} - INTERVAL CASE {' '.join(cases)} WHEN 1 THEN {offset.total_seconds():.0f} END SECOND"

    def _offset(self, utc: datetime) -> timedelta:
        if self._rules:
            return utc.replace(tzinfo=UTC).astimezone(self._rules).utcoffset() or timedelta()
        sql = "SELECT TIMESTAMPDIFF(SECOND, :utc, CONVERT_TZ(:utc, '+00:00', :zone))"
        return timedelta(seconds=self._server.value(sql, {"utc": str(utc), "zone": self.name}) or 0)


def used_zones(server: Server) -> list[str]:
    """Every zone that rows were written in, the latest last."""
    return [name.removeprefix("timezone ") for (name,) in server.tuples(_KNOWN)]


def current_zone(server: Server, configured: str | None) -> Zone:
    """Without a setting, a machine follows the others, and the first one follows the server."""
    used = used_zones(server)
    return Zone(server, configured or (used[-1] if used else server.value("SELECT @@global.time_zone")))


def note_use(server: Server, zone: Zone) -> None:
    if zone.name not in used_zones(server):
        if server.is_enrolled:
            raise Failure(f"the server's old tables are not kept in {zone.name}; remove `timezone` from [server]")
        with suppress(Refused):  # another machine was quicker
            server.insert("audit_settings", ("name", "value"), [(f"timezone {zone.name}", timestamp(now_us()))])
