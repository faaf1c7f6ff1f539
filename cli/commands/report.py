"""`audit report`."""

from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any

import typer

from audit.app.masking import Masking
from audit.app.reporting import RECENT_DAYS, grouped, recent
from audit.reports import statistics
from audit.reports.overview import overview
from audit.system import machine
from audit.system.home import Home
from audit.usage.prices import Prices
from cli import opening, options
from cli.output import Format, emit, emit_json, say
from cli.progress import spinner
from cli.reports.descriptions import DESCRIPTIONS, described
from storage.filters import Filters
from storage.reads.history import History

app = options.new_app()


@app.command()
def report(
    by: Annotated[
        statistics.Grouping | None, typer.Option(help="One table over all time, with a row for each of these.")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write one page that works offline.")] = None,
    session: options.Session = None,
    project: options.Project = None,
    host: options.Host = None,
    user: options.User = None,
    assistant: options.AssistantOption = None,
    since: options.Since = None,
    until: options.Until = None,
    tz: options.ZoneOption = None,
    server: options.ServerFlag = False,
    format: options.FormatOption = "table",
) -> None:
    """Sum up tokens, cost, calls and durations. With no option: the last 30 days on one screen.

    Example: `audit report --by tool --since 7d`
    """
    if html and (by or format != "table"):
        raise typer.BadParameter("the page has its own tables; leave out --by and --format", param_hint="--html")
    home, zone = Home.locate(), options.zone_of(tz)
    who = {"session": session, "host": host, "user": user, "assistant": assistant}
    asked = options.filters_of(zone, project=project, since=since, until=until, **who)
    filters = asked if by else recent(asked, zone)
    prices = Prices(home, opening.config().prices if home.config_file.exists() or machine.POLICY.exists() else {})
    with opening.history(server) as past:
        filters = past.with_full_session(filters)
        if html:
            from audit.recording.redactors import redactor_for
            from cli.web.report import write_page  # with Jinja
            from cli.web.sources import Sources

            with spinner("Writing"):
                write_page(html, Sources(home, past, redactor_for(home, opening.config()), prices, zone), filters)
            say(f"Wrote {html}.")
        elif by:
            with spinner("Summing up"):
                figures = described(grouped(past, by, filters, zone, prices), past, by, zone, Masking(home))
            _print_grouped(figures, by, format)
        else:
            title = f"The last {RECENT_DAYS} days" if filters.since != asked.since else ""
            _print_overview(past, filters, zone, prices, format, title)


def _print_grouped(report: statistics.Report, by: str, format: Format, **more: Any) -> None:
    if format == "json":
        emit_json(report._asdict() | more)
    elif format != "table":
        emit(report.rows, format, names=["key", *report.totals, *DESCRIPTIONS.get(by, ())])
    elif report.rows:
        from cli.reports.grouped import lines

        print(*lines(report, by), sep="\n")
    else:
        say("Nothing is recorded for that. `audit import` reads in your assistants' history.")


def _print_overview(
    past: History, filters: Filters, zone: tzinfo | None, prices: Prices, format: Format, title: str
) -> None:
    with spinner("Summing up"):
        figures = overview(past, filters, zone, prices)
    if format != "table":
        more = {name: value for name, value in figures._asdict().items() if name != "days"}
        _print_grouped(figures.days, "day", format, **more | {"tools": figures.tools.rows})
    elif days := figures.days.rows:
        from cli.reports import screen

        print(*screen.lines(figures, title or " to ".join(dict.fromkeys((days[0]["key"], days[-1]["key"])))), sep="\n")
    else:
        print(f"{title or 'That selection'}: nothing is recorded.")
        say("`audit import` reads in your assistants' history, and `audit report --by month` covers all time.")
