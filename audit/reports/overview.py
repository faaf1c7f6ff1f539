"""The figures of the one-screen overview."""

from collections import Counter
from datetime import tzinfo
from typing import NamedTuple

from audit.reports.blocks import blocks
from audit.reports.statistics import Report, report
from audit.usage.prices import Prices
from storage.listing import Filters
from storage.reader import Reader, Row, Source

_MOST_FILES = 20

_PERMISSIONS = """SELECT COUNT(*) AS requests, COALESCE(SUM(CASE
    WHEN status = 'rejected' THEN duration_ms WHEN duration_ms > tool_ms THEN duration_ms - tool_ms END), 0) AS wait_ms
    FROM calls WHERE needed_permission = 1 AND {}"""
_IMPORTED_EDITS = """SELECT edited_path AS path, COUNT(*) AS edits FROM calls
    WHERE edited_path IS NOT NULL AND status = 'completed' AND {} GROUP BY 1"""
_RECORDED_EDITS = """SELECT file_path AS path, COUNT(*) AS edits FROM file_changes
    WHERE changed AND COALESCE(after_digest, before_digest) IS NOT NULL
    AND EXISTS (SELECT 1 FROM calls WHERE calls.id = call_id AND edited_path IS NULL AND {}) GROUP BY 1"""
_SHIPPED_EDITS = """SELECT file_path AS path, COUNT(DISTINCT tool_use_id) AS edits FROM file_backup_history
    WHERE tool_use_id IN (SELECT tool_use_id FROM calls WHERE edited_path IS NULL AND {}) GROUP BY 1"""


class Overview(NamedTuple):
    days: Report
    tools: Report
    cache_hit_rate: float | None  # the share of all input that was read from the cache
    permissions: Row  # `requests`, `wait_ms`
    blocks: list[Row]  # `rule`, `blocks`
    files: list[Row]  # `path`, `edits`


def overview(source: Source, filters: Filters, zone: tzinfo | None, prices: Prices) -> Overview:
    where, parameters = filters.where()

    def rows(sql: str) -> list[Row]:
        return list(source.rows(sql.format(where), parameters))

    days = report(source, "day", filters, zone, prices)
    all_input = sum(days.totals[f"{name}_tokens"] for name in ("input", "cache_write", "cache_read"))
    edits: Counter[str] = Counter()
    for row in rows(_IMPORTED_EDITS) + rows(_RECORDED_EDITS if isinstance(source, Reader) else _SHIPPED_EDITS):
        edits[row["path"]] += row["edits"]
    most_edited = sorted(edits, key=lambda path: (-edits[path], path))[:_MOST_FILES]
    return Overview(
        days=days,
        tools=report(source, "tool", filters, zone, prices),
        cache_hit_rate=days.totals["cache_read_tokens"] / all_input if all_input else None,
        permissions=rows(_PERMISSIONS)[0],
        blocks=blocks(source, filters),
        files=[{"path": path, "edits": edits[path]} for path in most_edited],
    )
