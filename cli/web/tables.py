"""A report as a table on a page. A cell carries the number that it is sorted by, and the address of its calls."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import NamedTuple

from audit.reports import billing
from audit.reports.statistics import NO_WINDOW, PERIODS, PROMPTS, UNKNOWN, Report
from cli.reports.grouped import TITLES, figure_column
from cli.reports.words import short
from cli.web import addresses
from storage.reader import Row

# The cost comes first, so that a phone shows it beside its key.
_FIGURES = ("cost_usd", "calls", "failed", "blocked", *(name for name in TITLES if name != "estimated_tokens"))
_STATUSES = ("failed", "blocked")


class Cell(NamedTuple):
    text: object
    number: float | None = None
    address: str | None = None


class Table(NamedTuple):
    by: str
    headings: list[str]
    rows: list[list[Cell]]
    total: list[Cell]
    skipped: int
    left_out: int


def of_report(by: str, report: Report, which: slice, selection: Mapping[str, str] = {}) -> Table:
    """Times come with the latest first."""
    columns = {name: figure_column(name, short) for name in _FIGURES if name in report.totals}

    def cells(row: Row, title: str, calls: Mapping[str, object] | None) -> list[Cell]:
        def address(name: str = "") -> str | None:
            status = {"status": name} if name in _STATUSES else {}
            return None if calls is None else addresses.page("/calls", {**selection, **calls, **status})

        figures = (Cell(column.text(row), row[name] or 0, address(name)) for name, column in columns.items())
        return [Cell(title, None, address()), *figures]

    rows = report.rows[::-1] if by in (*PERIODS, "block") else report.rows
    rows = [row for row in rows if row["key"] != PROMPTS]
    shown = [cells(row, _title(row), _calls_of(by, row["key"])) for row in rows[which]]
    total = cells(report.totals, "total", {"target": "*"} if by == "target" else {})
    headings = [by, *(column.title for column in columns.values())]
    return Table(by, headings, shown, total, which.start or 0, len(rows[which.stop :]))


def _title(row: Row) -> str:
    return f"{row['key'][:8]} {row['title'][:60]}" if row.get("title") else str(row["key"])


def _calls_of(by: str, key: str) -> Mapping[str, object] | None:
    """The filters that select them."""
    if key in (UNKNOWN, NO_WINDOW):
        return None
    if by == "block":
        return {"since": key, "until": f"{datetime.fromisoformat(key) + billing.LENGTH:%Y-%m-%d %H:%M}"}
    if by == "week":
        return {"since": date.fromisoformat(f"{key}-1"), "until": date.fromisoformat(f"{key}-7")}
    if by == "month":
        following = (date.fromisoformat(f"{key}-01") + timedelta(31)).replace(day=1)
        return {"since": f"{key}-01", "until": following - timedelta(1)}
    return {"since": key, "until": key} if by == "day" else {by: key}
