"""The figures of the one-screen overview."""

from datetime import tzinfo
from typing import NamedTuple

from audit.reports.statistics import Report, report
from audit.usage.prices import Prices
from storage.filters import Filters
from storage.reader import Row
from storage.reads.history import History

_MOST_FILES = 20


class Overview(NamedTuple):
    days: Report
    tools: Report
    cache_hit_rate: float | None  # the share of all input that was read from the cache
    permissions: Row  # `requests`, `wait_ms`
    blocks: list[Row]  # `rule`, `blocks`
    files: list[Row]  # `path`, `edits`; the most edited
    edited_files: int  # in all


def overview(history: History, filters: Filters, zone: tzinfo | None, prices: Prices) -> Overview:
    days = report(history, "day", filters, zone, prices)
    edits = history.edits_by_path(filters)
    most_edited = sorted(edits, key=lambda path: (-edits[path], path))[:_MOST_FILES]
    return Overview(
        days=days,
        tools=report(history, "tool", filters, zone, prices),
        cache_hit_rate=cache_hit_rate(days.totals),
        permissions=history.permissions(filters),
        blocks=history.blocks(filters),
        files=[{"path": path, "edits": edits[path]} for path in most_edited],
        edited_files=len(edits),
    )


def cache_hit_rate(usage: Row) -> float | None:
    all_input = sum(usage[f"{name}_tokens"] for name in ("input", "cache_write", "cache_read"))
    return usage["cache_read_tokens"] / all_input if all_input else None
