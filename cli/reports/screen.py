"""The overview on one screen."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from itertools import zip_longest
from math import ceil

from rich.cells import cell_len

from audit.reports.overview import Overview
from cli.columns import Column
from cli.reports import words
from cli.table import styled, table_lines
from cli.text import count, duration, printable
from storage.reader import Row

_TOP = 4
_GAP, _NARROWEST_HALF, _WIDEST = 4, 38, 120
_DAYS_IN_ONE_COLUMN = 12
_EIGHTHS = " ▏▎▍▌▋▊▉"


def lines(overview: Overview, title: str) -> Iterator[str]:
    totals = overview.days.totals
    width = min(shutil.get_terminal_size((100, 0)).columns, _WIDEST)
    half = (width - _GAP) // 2 if width >= 2 * _NARROWEST_HALF + _GAP else width
    hit_rate = "" if overview.cache_hit_rate is None else f", cache hit rate {overview.cache_hit_rate:.0%}"
    requests, wait_ms = overview.permissions["requests"], overview.permissions["wait_ms"]

    def beside(left: list[str], right: list[str]) -> list[str]:
        if half == width:
            return [*left, "", *right]
        pairs = zip_longest(left, right, fillvalue="")
        return [f"{first}{' ' * (half + _GAP - _shown_width(first))}{second}".rstrip() for first, second in pairs]

    yield styled(printable(title), "bold")
    yield f"{words.cost(totals)} at list prices, {words.short(words.tokens(totals))} tokens{hit_rate}"
    calls = f"{count(totals['prompts'], 'prompt')}, {count(totals['calls'], 'tool call')}"
    yield f"{calls} ({totals['failed']:,} failed, {totals['blocked']:,} blocked)"
    yield f"{duration(wait_ms)} waiting for {count(requests, 'permission')}" if requests else "No wait for permissions"
    yield ""
    days = overview.days.rows
    if len(days) > _DAYS_IN_ONE_COLUMN and half < width:
        header, *listed = _days(days, half)
        middle = ceil(len(days) / 2)
        yield from beside([header, *listed[:middle]], [header, *listed[middle:]])
    else:
        yield from _days(days, width)
    yield ""
    yield from beside(_slowest(overview.tools.rows, half), _most_failing(overview.tools.rows, half))
    yield ""
    blocks = _ranking("blocks by rule", "rule", overview.blocks, [_number("blocks")], half)
    yield from beside(blocks, _ranking("most edited files", "path", overview.files, [_number("edits")], half))
    if notes := list(words.caveats(totals)):
        yield from ("", *notes)


def _days(days: list[Row], width: int) -> list[str]:
    """Where there is room for only one bar, it is the cost's."""
    day = Column("day", lambda row: row["key"])
    tokens = Column("tokens", lambda row: words.short(words.tokens(row)), is_number=True)
    cost = Column("cost", words.cost, is_number=True)
    if not any(map(words.tokens, days)):
        return list(
            table_lines(days, [day, _number("calls"), _bars(days, lambda row: row["calls"], width // 2, "cyan")])
        )
    room = width - max(map(_shown_width, table_lines(days, [day, tokens, cost]))) - 2
    sizes = {"cyan": words.tokens, "green": lambda row: row["cost_usd"] or 0}
    if room < 20:
        style = "green" if any(row["cost_usd"] for row in days) else "cyan"
        return list(table_lines(days, [day, tokens, cost, _bars(days, sizes[style], room, style)]))
    token_bars, cost_bars = (_bars(days, size, room // 2 - 1, style) for style, size in sizes.items())
    return list(table_lines(days, [day, tokens, token_bars, cost, cost_bars]))


def _bars(rows: list[Row], size: Callable[[Row], float], width: int, style: str) -> Column:
    largest, has_blocks = max(map(size, rows)) or 1, sys.stdout.encoding.lower().startswith("utf")

    def bar(row: Row) -> str:
        full, eighths = divmod(ceil(size(row) / largest * width * 8), 8)
        return "█" * full + _EIGHTHS[eighths].strip() if has_blocks else "#" * ceil(full + eighths / 8)

    return Column("", bar, style=lambda _: style)


def _slowest(tools: list[Row], width: int) -> list[str]:
    def timing(name: str) -> Column:
        return Column(name, lambda row: duration(row[f"{name}_ms"]), is_number=True)

    timed = sorted((row for row in tools if row["p95_ms"] is not None), key=lambda row: -row["p95_ms"])
    return _ranking("slowest tools", "key", timed, [timing("p50"), timing("p95")], width)


def _most_failing(tools: list[Row], width: int) -> list[str]:
    failing = sorted((row for row in tools if row["failed"]), key=lambda row: -row["failed"])
    share = Column("share", lambda row: f"{row['failed'] / row['calls']:.0%}", is_number=True)
    return _ranking("most failing tools", "key", failing, [_number("failed"), share], width)


def _ranking(title: str, field: str, rows: list[Row], figures: list[Column], width: int) -> list[str]:
    if not (rows := rows[:_TOP]):
        return [styled(title, "bold"), styled("none", "dim")]
    room = width - max(map(_shown_width, table_lines(rows, figures))) - 2
    name = Column(title, lambda row: words.ending(row[field] or "", room))
    return list(table_lines(rows, [name, *figures]))


def _number(field: str) -> Column:
    return Column(field, lambda row: f"{row[field]:,}", is_number=True)


def _shown_width(line: str) -> int:
    return cell_len(re.sub(r"\x1b\[[\d;]*m", "", line))
