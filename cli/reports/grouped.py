"""A report as one table."""

import shutil
import sys
from collections.abc import Callable, Iterator

from rich.cells import cell_len

from audit.reports.statistics import Report
from cli.output import Column
from cli.reports import words
from cli.table import table_lines
from cli.text import duration

TITLES = {
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_write_tokens": "cache write",
    "cache_read_tokens": "cache read",
    "cost_usd": "cost",
    "calls": "calls",
    "failed": "failed",
    "blocked": "blocked",
    "p50_ms": "p50",
    "p95_ms": "p95",
    "max_ms": "max",
    "total_ms": "tool time",
    "estimated_tokens": "est. tokens",
}
# A narrow terminal first gets short numbers, and then loses these columns, one by one.
_DISPENSABLE = ("estimated_tokens", "max_ms", "total_ms", "p50_ms", "p95_ms", "blocked", "failed")


def lines(report: Report, by: str) -> Iterator[str]:
    total = {"key": "total", **report.totals}
    rows = [*report.rows, total]
    key = Column(by, lambda row: row["key"], style=lambda row: "bold" * (row is total), overflow="cut")
    names = [name for name in TITLES if name in total]
    width = shutil.get_terminal_size((sys.maxsize, 0)).columns

    def columns(number: Callable[[int], str]) -> list[Column]:
        return [key, *(figure_column(name, number)._replace(style=key.style) for name in names)]

    def fits(columns: list[Column]) -> bool:
        widths = (max(len(each.title), *(cell_len(str(each.text(row))) for row in rows)) for each in columns)
        return width == sys.maxsize or sum(widths) + 2 * len(names) <= width

    chosen = columns("{:,}".format)
    for name in ("", *_DISPENSABLE):
        if fits(chosen):
            break
        names = [each for each in names if each != name]
        chosen = columns(words.short)
    yield from table_lines(rows, chosen)
    if notes := list(words.caveats(total)):
        yield from ("", *notes)


def figure_column(name: str, number: Callable[[int], str]) -> Column:
    if name == "cost_usd":
        return Column(TITLES[name], words.cost, is_number=True)
    text = duration if name.endswith("_ms") else number if name.endswith("_tokens") else "{:,}".format
    return Column(TITLES[name], lambda row: text(row[name]), is_number=True)
