"""Calls, durations and estimated tokens, grouped."""

from collections import Counter, defaultdict
from datetime import tzinfo
from itertools import accumulate
from typing import Literal

from storage.clock import parse_timestamp
from storage.listing import Filters
from storage.reader import Row, Source

Grouping = Literal["day", "week", "month", "session", "project", "tool", "host", "user"]

_COLUMNS = {"session": "session_id", "project": "project", "tool": "tool_name", "host": "host", "user": "user"}
_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
_MINUTE = "SUBSTR(timestamp, 1, 16)"


class Figures:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.durations: Counter[int] = Counter()

    def add(self, row: Row) -> None:
        self.counts["estimated_tokens"] += int(row["tokens"])
        if row["is_call"]:
            self.counts.update({"calls": row["n"], row["status"]: row["n"]})
            if row["ms"] is not None and row["status"] in ("completed", "failed"):
                self.durations[row["ms"]] += row["n"]

    def percentile(self, share: float) -> int | None:
        ordered = sorted(self.durations)
        ranks = accumulate(self.durations[ms] for ms in ordered)
        wanted = share * self.durations.total()
        return next((ms for ms, rank in zip(ordered, ranks, strict=True) if rank >= wanted), None)

    def as_row(self) -> Row:
        return {
            **{name: self.counts[name] for name in ("calls", "failed", "blocked", "estimated_tokens")},
            "p50_ms": self.percentile(0.5),
            "p95_ms": self.percentile(0.95),
            "max_ms": self.percentile(1),
            "total_ms": sum(ms * count for ms, count in self.durations.items()),
        }


def report(source: Source, by: Grouping, filters: Filters, zone: tzinfo | None) -> tuple[list[Row], Row]:
    """The rows and their totals."""
    where, parameters = filters.where()
    sql = f"""SELECT {_COLUMNS.get(by, _MINUTE)} AS name, tool_name IS NOT NULL AS is_call, status,
        COALESCE(tool_ms, duration_ms) AS ms, COUNT(*) AS n, SUM(tokens_total) AS tokens
        FROM protokoll WHERE {where} GROUP BY 1, 2, 3, 4"""
    groups: dict[str, Figures] = defaultdict(Figures)
    totals = Figures()
    for row in source.rows(sql, parameters):
        name = row["name"] or ("(prompts)" if by == "tool" else "(unknown)")
        key = parse_timestamp(name).astimezone(zone).strftime(_PERIODS[by]) if by in _PERIODS else name
        groups[key].add(row)
        totals.add(row)
    return [{"key": key, **groups[key].as_row()} for key in sorted(groups)], totals.as_row()
