"""The page's tables. A cell carries the number that it is sorted by."""

from collections.abc import Sequence
from typing import NamedTuple

from audit.reports.statistics import Report
from cli.columns import Column
from cli.reports.grouped import TITLES, figure_column
from cli.reports.words import short
from storage.reader import Row

MOST_ROWS = 500


class Cell(NamedTuple):
    text: object
    number: float | None = None


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[Cell]]
    total: list[Cell]
    left_out: int


def of_report(title: str, heading: str, report: Report) -> Table:
    columns = {name: figure_column(name, short) for name in TITLES if name in report.totals}
    return _table(title, heading, report.rows, columns, {"key": "total", **report.totals})


def of_counts(title: str, rows: Sequence[Row], heading: str, counted: str) -> Table:
    keyed = [row | {"key": row[heading]} for row in rows]
    return _table(title, heading, keyed, {counted: Column(counted, lambda row: f"{row[counted]:,}")}, None)


def _table(title: str, heading: str, rows: Sequence[Row], columns: dict[str, Column], total: Row | None) -> Table:
    def cells(row: Row) -> list[Cell]:
        return [Cell(row["key"]), *(Cell(column.text(row), row[name] or 0) for name, column in columns.items())]

    headings = [heading, *(column.title for column in columns.values())]
    shown = rows[:MOST_ROWS]
    return Table(title, headings, list(map(cells, shown)), cells(total) if total else [], len(rows) - len(shown))
