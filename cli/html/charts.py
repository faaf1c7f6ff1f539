"""Bar charts as inline SVG. Pygal lays them out; the page's style sheet colours them, in light and dark."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from math import ceil
from typing import Any, NamedTuple

import pygal
from markupsafe import Markup
from pygal.style import Style

from audit.reports.overview import Overview
from cli.reports import words
from cli.text import duration, printable
from storage.reader import Row

_FEWEST_BARS, _MOST_BARS, _MOST_DATES, _MOST_TOOLS, _LONGEST_TOOL_NAME = 7, 62, 5, 7, 16
_SIZE = {"width": 520, "height": 200, "margin": 8, "margin_right": 24, "spacing": 6}
_ROOM_FOR_LABELS = Style(label_font_size=13, major_label_font_size=13)  # which are larger on a phone
_PLAIN = {"js": [], "css": [], "show_legend": False, "disable_xml_declaration": True, "max_scale": 6, "min_scale": 3}

Figure = Callable[[Row], float]
Wording = Callable[[float], str]


class Chart(NamedTuple):
    title: str
    kind: str  # chooses the colours
    legend: list[str]
    svg: Markup


def charts(overview: Overview) -> list[Chart]:
    """Those that have something to show."""
    days = overview.days.rows
    tokens: dict[str, Figure] = {
        "cache read": lambda day: day["cache_read_tokens"],
        "cache write": lambda day: day["cache_write_tokens"],
        "input": lambda day: day["input_tokens"],
        "output": lambda day: day["output_tokens"],
    }
    calls: dict[str, Figure] = {
        "other": lambda day: day["calls"] - day["failed"] - day["blocked"],
        "failed": lambda day: day["failed"],
        "blocked": lambda day: day["blocked"],
    }
    drawn = (
        _over_time("Cost", days, {"cost": lambda day: day["cost_usd"] or 0}, lambda usd: f"${usd:,.2f}"),
        _over_time("Tokens", days, tokens, lambda number: words.short(round(number))),
        _over_time("Calls", days, calls, lambda number: f"{number:,.1f}".removesuffix(".0")),
        _durations(overview.tools.rows),
    )
    return [chart for chart in drawn if chart]


def _over_time(title: str, days: Sequence[Row], series: Mapping[str, Figure], wording: Wording) -> Chart | None:
    """Idle days keep their place. Where the days are too many, a bar holds some weeks."""
    if not any(figure(day) for day in days for figure in series.values()):
        return None
    first, last = (date.fromisoformat(days[at]["key"]) for at in (0, -1))
    first = min(first, last - timedelta(_FEWEST_BARS - 1))
    span = (last - first).days + 1
    step = 1 if span <= _MOST_BARS else 7 * ceil(span / 7 / _MOST_BARS)
    starts = [first + timedelta(offset) for offset in range(0, span, step)]
    labels = [f"{start:%b} {start.day}" if span < 360 else start.isoformat() for start in starts]
    chart = pygal.StackedBar(**_SIZE, **_PLAIN, style=_ROOM_FOR_LABELS, show_minor_x_labels=False, truncate_label=-1)
    chart.x_labels, chart.x_labels_major = labels, labels[:: ceil(len(labels) / _MOST_DATES)]
    for name, figure in series.items():
        sums = [0.0] * len(starts)
        for day in days:
            sums[(date.fromisoformat(day["key"]) - first).days // step] += figure(day)
        chart.add(name, _bars(name, labels, sums, wording))
    per = {1: "day", 7: "week"}.get(step, f"{step // 7} weeks")
    return Chart(f"{title} per {per}", title.lower(), list(series), _svg(chart, wording))


def _durations(tools: Sequence[Row]) -> Chart | None:
    timed = sorted((tool for tool in tools if tool["p95_ms"]), key=lambda tool: tool["p95_ms"])[-_MOST_TOOLS:]
    if not timed:
        return None
    names = [printable(tool["key"]) for tool in timed]
    chart = pygal.HorizontalBar(**_SIZE, **_PLAIN, style=_ROOM_FOR_LABELS, truncate_label=-1)
    chart.x_labels = [
        name if len(name) <= _LONGEST_TOOL_NAME else f"…{name[1 - _LONGEST_TOOL_NAME :]}" for name in names
    ]
    series = {"95th percentile": "p95_ms", "median": "p50_ms"}
    for name, field in series.items():
        chart.add(name, _bars(name, names, [tool[field] for tool in timed], duration))
    return Chart("Slowest tools", "durations", list(series), _svg(chart, duration))


def _bars(series: str, labels: Sequence[str], values: Sequence[float], wording: Wording) -> list[Row]:
    pairs = zip(labels, values, strict=True)
    return [{"value": value, "tooltip": f"{label}, {series}: {wording(value)}"} for label, value in pairs]


def _svg(chart: Any, wording: Wording) -> Markup:
    def only_the_drawing(root: Any) -> Any:
        """Without pygal's own style, script and title."""
        root[:] = root[-1:]
        return root

    chart.value_formatter = lambda value: re.sub(r"\.0+(?!\d)", "", wording(value)) if value else "0"
    return Markup(chart.add_xml_filter(only_the_drawing).render())
