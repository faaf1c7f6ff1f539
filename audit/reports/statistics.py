"""Real usage, cost, calls and durations, grouped."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Literal, NamedTuple

from audit.reports import billing
from audit.reports.figures import CallFigures, UsageFigures
from audit.usage.prices import Prices
from storage.clock import parse_timestamp
from storage.filters import Filters
from storage.projections.rollups import PRICED_BY
from storage.reader import Row
from storage.reads.history import History
from storage.reads.sums import COLUMNS

Grouping = Literal[
    "day", "week", "month", "session", "project", "model", "tool", "host", "user", "assistant", "target", "block"
]

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
PROMPTS, UNKNOWN, NO_WINDOW = "(prompts)", "(unknown)", "(no usage)"


class Report(NamedTuple):
    rows: list[Row]  # periods in order of time, all else with the dearest or the busiest first
    totals: Row


def report(history: History, by: Grouping, filters: Filters, zone: tzinfo | None, prices: Prices) -> Report:
    """Usage is not known per tool, nor are calls per model: those rows lack these fields."""
    has_usage, has_calls = by != "tool", by != "model"
    keys, cuts = _division(history, by, zone)
    usage_rows = _priced(history, keys, filters, cuts or (), prices) if has_usage else ()
    call_rows = history.sums("calls", keys, filters, cuts) if has_calls else ()  # a server sums these meanwhile
    if by == "session":
        history.expect_beginnings()
    priced = list(usage_rows)
    key_of = _window_names(history, filters, priced, zone) if by == "block" else _names(by, zone)
    usage, calls = defaultdict[str, UsageFigures](UsageFigures), defaultdict[str, CallFigures](CallFigures)
    all_usage, all_calls = UsageFigures(), CallFigures()
    for row in priced:
        usage[key_of(row)].add(row)
        all_usage.add(row)
    for row in call_rows:
        if row["calls"] or row["prompts"]:  # a roll-up keeps a span that has emptied
            calls[key_of(row)].add(row)
    for group in calls.values():
        all_calls.include(group)

    def fields(usage: UsageFigures, calls: CallFigures) -> Row:
        of_usage = usage.as_row() if has_usage else {}
        of_calls = calls.as_row() if has_calls else {}
        return of_usage | of_calls

    rows = [{"key": key, **fields(usage[key], calls[key])} for key in sorted(usage.keys() | calls.keys())]
    if keys:
        rows.sort(key=lambda row: (-(row.get("cost_usd") or 0), -row.get("calls", 0)))
    return Report(rows, fields(all_usage, all_calls))


def by_target(history: History, filters: Filters, older_targets: Callable[[Row], list[str]]) -> Report:
    """A call counts for each of its targets, and once in the totals. Usage is not known per target."""
    summed, unread = history.older_commands(filters)
    recorded = [row for row in history.sums("calls", ["targets"], filters, None) if row["targets"]]
    parts = [(row["targets"].split(), row) for row in (*recorded, *summed)]
    for where in unread:
        rows = history.by_ids(sorted(history.ids(where)))
        older = {row["id"]: targets for row in rows if (targets := older_targets(row))}
        parts += [(older[row["id"]], row) for row in history.sums_of_each(list(older))]
    calls, totals = defaultdict[str, CallFigures](CallFigures), CallFigures()
    for targets, row in parts:
        for figures in (totals, *(calls[target] for target in targets if row["calls"])):
            figures.add(row)
    listed = [{"key": key, **calls[key].as_row()} for key in sorted(calls)]
    return Report(sorted(listed, key=lambda row: -row["calls"]), totals.as_row())


def usage_in_all(history: History, filters: Filters, prices: Prices) -> Row:
    figures = UsageFigures()
    for row in _priced(history, [], filters, (), prices):
        figures.add(row)
    return figures.as_row()


def _priced(history: History, keys: list[str], filters: Filters, cuts: Sequence[str], prices: Prices) -> Iterator[Row]:
    def with_cost(row: Row) -> Row:
        row["cost_usd"] = prices.cost(row)
        return row

    return map(with_cost, history.sums("token_usage", [*keys, *PRICED_BY], filters, cuts))


class _Division(NamedTuple):
    keys: list[str]  # none for spans of time
    cuts: list[str] | None


def _division(history: History, by: Grouping, zone: tzinfo | None) -> _Division:
    if by == "block":
        return _Division([], billing.HOURS)
    if by in PERIODS:
        return _Division([], _midnights(history, zone))
    return _Division([COLUMNS.get(by, by)], None)


def _names(by: Grouping, zone: tzinfo | None) -> Callable[[Row], str]:
    if by in PERIODS:
        period = cache(lambda day: day.strftime(PERIODS[by]))
        return lambda row: period(parse_timestamp(row["earliest"]).astimezone(zone).date())
    column, nameless = COLUMNS.get(by, by), PROMPTS if by == "tool" else UNKNOWN
    return lambda row: row[column] or nameless


def _window_names(history: History, filters: Filters, usage: list[Row], zone: tzinfo | None) -> Callable[[Row], str]:
    """`usage` is what matches the filters."""
    account = billing.account_of(filters)
    windows = billing.Windows(usage if filters == account else history.sums("token_usage", [], account, billing.HOURS))

    @cache
    def name(hour: str) -> str:
        start = windows.start_of(hour)
        return f"{start.astimezone(zone):%Y-%m-%d %H:%M}" if start else NO_WINDOW

    return lambda row: name(billing.hour_of(row))


def _midnights(history: History, zone: tzinfo | None) -> list[str]:
    """The UTC times at which the zone's days have begun since the first row; most zones have two."""
    first = min(history.first_day() or date.today(), date.today())
    end = date.today() + timedelta(366)
    days = (end - timedelta(weeks=weeks) for weeks in range((end - first).days // 7 + 2))
    return sorted({f"{datetime.combine(day, time(), zone).astimezone(UTC):%H:%M}" for day in days} - {"00:00"})
