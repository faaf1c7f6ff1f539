"""A report by any grouping."""

from datetime import tzinfo

from audit.app.looking import older_targets
from audit.reports import statistics
from audit.usage.prices import Prices
from storage.filters import Filters
from storage.reads.history import History


def grouped(
    history: History, by: statistics.Grouping, filters: Filters, zone: tzinfo | None, prices: Prices
) -> statistics.Report:
    if by == "target":
        return statistics.by_target(history, filters, older_targets)
    return statistics.report(history, by, filters, zone, prices)
