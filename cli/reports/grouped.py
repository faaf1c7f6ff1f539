"""A report as one table."""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cache

from audit.reports.statistics import UNKNOWN, Report
from cli.columns import Column
from cli.reports import words
from cli.reports.descriptions import DESCRIPTIONS
from cli.table import table_lines
from cli.text import duration, telling_length, width_of
from storage.reader import Row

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
_LESS_THAN_A_TITLE = ("input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")
_NARROWEST_KEY, _PROJECT_CHARS, _TITLE_CHARS = 12, 20, 40


def lines(report: Report, by: str) -> Iterator[str]:
    total = {"key": "total", **report.totals}
    rows = [*report.rows, total]
    names = [name for name in TITLES if name in total]
    width = shutil.get_terminal_size((sys.maxsize, 0)).columns

    @cache
    def needed(column: Column) -> int:
        texts = set(map(column.text, rows))
        return max(len(column.title), *(width_of(str(text)) for text in texts))

    def room(figures: list[Column]) -> int:
        return width if width == sys.maxsize else width - sum(needed(each) + 2 for each in figures)

    figures = [figure_column(name, "{:,}".format) for name in names]
    shortened = {name: figure_column(name, words.short) for name in names}
    key = _short_ids(rows) if by == "session" else Column(by, lambda row: row["key"])
    about = [_description(name) for name in DESCRIPTIONS.get(by, ())]
    wanted = needed(key) + sum(min(needed(each), _TITLE_CHARS) + 2 for each in about)
    dispensable = _DISPENSABLE + _LESS_THAN_A_TITLE if by == "session" else _DISPENSABLE
    for name in ("", *dispensable):
        if wanted <= room(figures):
            break
        names = [each for each in names if each != name]
        figures = [shortened[each] for each in names]
    left = max(_NARROWEST_KEY, room(figures))
    columns = [Column(by, lambda row: words.ending(str(key.text(row)), left)), *about, *figures]
    yield from table_lines(rows, [each._replace(style=lambda row: "bold" if row is total else "") for each in columns])
    if notes := list(words.caveats(total)):
        yield from ("", *notes)


def _short_ids(rows: list[Row]) -> Column:
    """As much of each id as tells the listed sessions apart."""
    length = telling_length([row["key"] for row in rows])
    return Column("session", lambda row: row["key"] if row["key"] == UNKNOWN else row["key"][:length])


def _description(name: str) -> Column:
    if name == "project":
        return Column(name, lambda row: words.ending(row.get(name) or "", _PROJECT_CHARS))
    return Column(
        name, lambda row: (row.get(name) or "")[: 2 * _TITLE_CHARS], overflow="cut" if name == "title" else "keep"
    )


def figure_column(name: str, number: Callable[[int], str]) -> Column:
    if name == "cost_usd":
        return Column(TITLES[name], words.cost, is_number=True)
    by_unit: dict[str, Callable[[int], str]] = {"ms": duration, "tokens": number}
    text = by_unit.get(name.rpartition("_")[2], "{:,}".format)
    return Column(TITLES[name], lambda row: text(row[name]), is_number=True)
