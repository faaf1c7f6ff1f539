"""Five-hour billing windows. One opens with the full hour of the first response that no earlier window holds."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime, timedelta

from storage.clock import parse_timestamp
from storage.filters import Filters
from storage.reads.history import History

LENGTH = timedelta(hours=5)
HOURS = [f"{hour:02}:00" for hour in range(1, 24)]


class Windows:
    def __init__(self, history: History, filters: Filters) -> None:
        """They are an account's, whichever of its sessions or days is asked about."""
        account = Filters(host=filters.host, user=filters.user, assistant=filters.assistant)
        usage = history.sums("token_usage", [], account, HOURS)
        self._starts = _starts(_hour(row["earliest"]) for row in usage if row["responses"])

    def start_of(self, timestamp: str) -> datetime | None:
        hour = _hour(timestamp)
        at = bisect_right(self._starts, hour)
        return self._starts[at - 1] if at and hour < self._starts[at - 1] + LENGTH else None


def _starts(hours: Iterable[datetime]) -> list[datetime]:
    starts: list[datetime] = []
    for hour in sorted(hours):
        if not starts or hour >= starts[-1] + LENGTH:
            starts.append(hour)
    return starts


def _hour(timestamp: str) -> datetime:
    return parse_timestamp(timestamp).replace(minute=0, second=0, microsecond=0)
