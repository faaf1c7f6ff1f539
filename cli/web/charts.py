"""Bar charts. Their geometry is in per cent, so that the page draws them at any width with labels of one size."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from cli.reports import words
from cli.text import duration
from storage.reader import Row

_FEWEST_BARS, _MOST_BARS, _MOST_DATES = 7, 62, 4

Figure = Callable[[Row], float]
Wording = Callable[[float], str]


class Part(NamedTuple):
    top: float
    height: float


class Bar(NamedTuple):
    first: date
    last: date
    label: str  # below it; most have none
    tip: str
    parts: list[Part]  # one for each series, from the bottom


class Chart(NamedTuple):
    title: str
    kind: str  # chooses the colours
    legend: list[str]
    scale: list[str]  # the top, the middle and the bottom
    bars: list[Bar]


_TOKENS: dict[str, Figure] = {
    "cache read": lambda day: day["cache_read_tokens"],
    "cache write": lambda day: day["cache_write_tokens"],
    "input": lambda day: day["input_tokens"],
    "output": lambda day: day["output_tokens"],
}
_CALLS: dict[str, Figure] = {
    "other": lambda day: day["calls"] - day["failed"] - day["blocked"],
    "failed": lambda day: day["failed"],
    "blocked": lambda day: day["blocked"],
}


def charts(days: Sequence[Row]) -> list[Chart]:
    """Those that have something to show."""
    drawn = (
        _over_time("Cost", days, {"cost": lambda day: day["cost_usd"] or 0}, lambda usd: f"${usd:,.2f}"),
        _over_time("Tokens", days, _TOKENS, lambda number: words.short(round(number))),
        _over_time("Calls", days, _CALLS, lambda number: f"{number:,.1f}".removesuffix(".0")),
        _over_time("Tool time", days, {"time": lambda day: day["total_ms"]}, duration),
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
    sums = [dict.fromkeys(series, 0.0) for _ in range(0, span, step)]
    for day in days:
        for name, figure in series.items():
            sums[(date.fromisoformat(day["key"]) - first).days // step][name] += figure(day)
    top, bars = _round_up(max(sum(values.values()) for values in sums)), []
    labelled = ceil(len(sums) / _MOST_DATES)
    for at, values in enumerate(sums):
        start = first + timedelta(at * step)
        name = f"{start:%b} {start.day}" if span < 360 else start.isoformat()
        tip = ", ".join([name, *(f"{part}: {wording(value)}" for part, value in values.items())])
        label = name if at % labelled == labelled // 2 else ""
        bars.append(Bar(start, start + timedelta(step - 1), label, tip, _stacked(list(values.values()), top)))
    per = {1: "day", 7: "week"}.get(step, f"{step // 7} weeks")
    scale = [wording(top), wording(top / 2), "0"]
    return Chart(f"{title} per {per}", title.split()[-1].lower(), list(series), scale, bars)


def _stacked(values: list[float], top: float) -> list[Part]:
    heights = [100 * value / top for value in values]
    return [Part(round(100 - sum(heights[: at + 1]), 2), round(height, 2)) for at, height in enumerate(heights)]


def _round_up(value: float) -> float:
    unit = 10.0 ** floor(log10(value))
    return next(unit * factor for factor in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10, 12) if unit * factor >= value)
