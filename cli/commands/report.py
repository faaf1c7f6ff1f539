"""`audit report`."""

from typing import Annotated

import typer

from audit.reports import statistics
from cli import opening, options
from cli.output import Column, emit, emit_json
from cli.text import duration

app = options.new_app()


def _columns(by: str) -> list[Column]:
    def figure(name: str) -> Column:
        if name.endswith("_ms"):
            return Column(name.removesuffix("_ms"), lambda row: duration(row[name]), is_number=True)
        return Column(name.replace("_", " "), lambda row: f"{row[name]:,}", is_number=True)

    names = ("calls", "failed", "blocked", "estimated_tokens", "p50_ms", "p95_ms", "max_ms", "total_ms")
    return [Column(by, lambda row: row["key"], overflow="cut"), *map(figure, names)]


@app.command(rich_help_panel="Look")
def report(
    by: Annotated[statistics.Grouping, typer.Option(help="What a row stands for.")] = "day",
    session: options.Session = None,
    project: options.Project = None,
    since: options.Since = None,
    until: options.Until = None,
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """Sum up calls, failures, durations and tokens.

    Example: `audit report --by tool --since 7d`
    """
    zone = options.zone_of(tz)
    filters = options.filters_of(zone, session=session, project=project, since=since, until=until)
    with opening.reading() as reader:
        rows, totals = statistics.report(reader, by, filters, zone)
    if format == "json":
        emit_json({"rows": rows, "totals": totals})
    else:
        emit([*rows, {"key": "total", **totals}] if format == "table" else rows, format, _columns(by))
