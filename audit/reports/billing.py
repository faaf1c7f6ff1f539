"""Five-hour billing windows. One opens with the full hour of the first response that no earlier window holds."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime, timedelta

from storage.clock import parse_timestamp
from storage.filters import Filters
from storage.reader import Row

LENGTH = timedelta(hours=5)
HOURS = [f"{hour:02}:00" for hour in range(1, 24)]


def account_of(filters: Filters) -> Filters:
    """The windows are an account's, whichever of its sessions or days is asked about."""
    return Filters(host=filters.host, user=filters.user, assistant=filters.assistant)


class Windows:
    def __init__(self, usage: Iterable[Row]) -> None:
        """Takes the sums of an account's usage, cut at `HOURS`."""
        self._starts = _starts(map(_hour, {hour_of(row) for row in usage if row["responses"]}))

    def start_of(self, hour: str) -> datetime | None:
        at = bisect_right(self._starts, moment := _hour(hour))
        return self._starts[at - 1] if at and moment < self._starts[at - 1] + LENGTH else None


def hour_of(row: Row) -> str:
    return str(row["earliest"][:13])


def _starts(hours: Iterable[datetime]) -> list[datetime]:
    starts: list[datetime] = []
    for hour in sorted(hours):
        if not starts or hour >= starts[-1] + LENGTH:
            starts.append(hour)
    return starts


def _hour(hour: str) -> datetime:
    return parse_timestamp(f"{hour}:00:00")
