"""A report by any grouping."""

from datetime import datetime, time, timedelta, tzinfo

from msgspec.structs import replace

from audit.app.row_in_full import older_targets
from audit.reports import statistics
from audit.usage.prices import Prices
from storage.filters import Filters
from storage.reads.history import History

_MOST_OLDER_COMMANDS = 1000

RECENT_DAYS = 30


def grouped(
    history: History, by: statistics.Grouping, filters: Filters, zone: tzinfo | None, prices: Prices
) -> statistics.Report:
    if by == "target":
        return statistics.by_target(history, filters, older_targets)
    return statistics.report(history, by, filters, zone, prices)


def is_quick(history: History, by: statistics.Grouping, filters: Filters) -> bool:
    """False where many commands would have to be read again for their targets."""
    unread = history.older_commands(filters).unread if by == "target" else []
    return sum(history.count_up_to(_MOST_OLDER_COMMANDS + 1, where) for where in unread) <= _MOST_OLDER_COMMANDS


def recent(filters: Filters, zone: tzinfo | None) -> Filters:
    """Unless they name a time or a session already."""
    if filters.since or filters.until or filters.session:
        return filters
    first_day = datetime.now(zone).date() - timedelta(RECENT_DAYS - 1)
    return replace(filters, since=datetime.combine(first_day, time(), zone).astimezone(zone))
