"""`/usage`."""

from datetime import date, datetime, timedelta
from typing import cast, get_args

from audit.app.reporting import RECENT_DAYS, grouped, is_quick, recent
from audit.reports.overview import cache_hit_rate
from audit.reports.statistics import Grouping
from cli.reports.descriptions import described
from cli.web import tables
from cli.web.charts import charts
from cli.web.pages.view import View, Visit
from cli.web.parameters import WHO_AND_WHEN

ROWS = 100
_AT_A_GLANCE: tuple[Grouping, ...] = ("model", "project", "assistant", "tool", "target")
_ROWS_AT_A_GLANCE = 8
_PERIODS = {"Today": 1, "7 days": 7, "30 days": 30, "90 days": 90}


def figures(visit: Visit) -> View:
    (_, history, _, prices, zone), parameters = visit
    filters, selection = history.with_full_session(parameters.filters()), parameters.kept(*WHO_AND_WHEN)
    today, first_day = datetime.now(zone).date(), history.first_day()
    if (shown := recent(filters, zone)) != filters:
        filters, selection["since"] = shown, _start(today, RECENT_DAYS)
    by = cast(Grouping | None, parameters.choice("by", get_args(Grouping)))
    groupings = [by] if by else [each for each in _AT_A_GLANCE if is_quick(history, each, filters)]
    which = parameters.span(ROWS) if by else slice(_ROWS_AT_A_GLANCE)
    days, listed = grouped(history, "day", filters, zone, prices), []
    for each in groupings:
        report = days if each == "day" else grouped(history, each, filters, zone, prices)
        if each == "session":
            report.rows[which] = described(
                report._replace(rows=report.rows[which]), history, each, zone, visit.sources.masking
            ).rows
        listed.append(tables.of_report(each, report, which, selection))
    periods = {name: _start(today, length) for name, length in _PERIODS.items()}
    values = {
        "totals": days.totals,
        "hit_rate": cache_hit_rate(days.totals),
        "charts": charts(days.rows),
        "tables": [table for table in listed if table.rows],
        "which": which,
        "by": by,
        "groupings": get_args(Grouping),
        "periods": periods | ({"All time": str(first_day - timedelta(1))} if first_day else {}),
        "first_day": first_day,
        "filters": WHO_AND_WHEN,
        "selection": selection,
    }
    return View("usage.html", values)


def _start(today: date, days: int) -> str:
    return str(today - timedelta(days - 1))
