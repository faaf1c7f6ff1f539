"""The report as one page that needs nothing else, and in which nothing recorded can run."""

from base64 import b64encode
from datetime import datetime, timedelta, tzinfo
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from msgspec.structs import asdict

from audit.assistants.registry import ASSISTANTS
from audit.redact.redactor import Redactor
from audit.reports.overview import overview
from audit.reports.statistics import Grouping, Report, report
from audit.reports.timeline import recent_sessions
from audit.usage.prices import Prices
from cli.calls import summary
from cli.html import tables
from cli.html.charts import charts
from cli.html.steps import answer, said
from cli.reports import words
from cli.text import count, duration, local_time, printable
from storage.disk import rewrite
from storage.errors import Failure
from storage.filters import Filters
from storage.reads.history import History


def write_page(
    path: Path, history: History, filters: Filters, zone: tzinfo | None, prices: Prices, redactor: Redactor
) -> None:
    if path.exists() and not path.is_file():
        raise Failure(f"{path} is no regular file; name the page, as in --html report.html")
    figures = overview(history, filters, zone, prices)
    groupings: tuple[Grouping, ...] = ("model", "project", "session", "host")
    by = {name: report(history, name, filters, zone, prices) for name in groupings}
    listed = [
        tables.of_report("Tools", "tool", figures.tools),
        tables.of_report("Days", "day", Report(figures.days.rows[::-1], figures.days.totals)),
        *(
            tables.of_report(f"{name.capitalize()}s", name, grouped)
            for name, grouped in by.items()
            if name != "host" or len(grouped.rows) > 1
        ),
        tables.of_counts("Blocks", figures.blocks, "rule", "blocks"),
        tables.of_counts("Edited files", figures.files, "path", "edits"),
    ]
    script = _asset("page.js")
    page = (
        _templates(zone)
        .get_template("page.html")
        .render(
            selection=_selection(filters, zone),
            made_at=datetime.now().astimezone(zone),
            overview=figures,
            totals=figures.days.totals,
            charts=charts(figures),
            tables=[table for table in listed if table.rows],
            sessions=recent_sessions(history, filters, redactor, ASSISTANTS),
            usage_of={row["key"]: row for row in by["session"].rows},
            style=_asset("page.css"),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )
    rewrite(path, page.encode(errors="backslashreplace"))


def _templates(zone: tzinfo | None) -> Environment:
    templates = Environment(
        loader=PackageLoader("cli.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.globals |= {"words": words, "count": count}
    templates.filters |= {each.__name__: each for each in (duration, summary, said, answer)}
    templates.filters["local"] = lambda timestamp: local_time(timestamp, zone)
    return templates


def _shown(value: object) -> object:
    """Escaping keeps text from running; this keeps it from hiding or reordering what stands beside it."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    if is_text:
        return printable(str(value), keep_lines=True)
    return "" if value is None else value


def _asset(name: str) -> Markup:
    return Markup((files("cli.html") / "templates" / name).read_text("utf-8"))


def _selection(filters: Filters, zone: tzinfo | None) -> list[str]:
    def word(name: str, value: object) -> str:
        if not isinstance(value, datetime):
            return f"{name} {value}"
        moment = value.astimezone(zone)
        if moment.time() != datetime.min.time():
            return f"{name} {moment:%Y-%m-%d %H:%M}"
        return f"since {moment:%Y-%m-%d}" if name == "since" else f"through {moment - timedelta(1):%Y-%m-%d}"

    return [word(name, value) for name, value in asdict(filters).items() if value]
