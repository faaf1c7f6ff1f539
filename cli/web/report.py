"""The report as one page that needs nothing else."""

from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from audit.app.listing import Listing
from audit.app.reporting import grouped, is_quick
from audit.reports.overview import overview
from audit.reports.sessions import Session
from audit.reports.statistics import Grouping
from audit.reports.timeline import Step
from cli.reports.descriptions import described
from cli.web import tables
from cli.web.charts import charts
from cli.web.rendering import policy, render
from cli.web.sources import Sources
from storage.disk import rewrite
from storage.errors import Failure
from storage.filters import Filters, both
from storage.reader import Row
from storage.reads.listing import Position

MOST_SESSIONS, MOST_STEPS, MOST_ROWS = 10, 200, 500

_GROUPINGS: tuple[Grouping, ...] = ("model", "project", "target", "assistant", "session", "host")
_ONLY_IF_SEVERAL = ("assistant", "host")


class Timeline(NamedTuple):
    session: Session
    steps: list[Step]
    left_out: int  # earlier steps


class Objection(NamedTuple):
    """A call on which a rule spoke, or a Stop that a rule held."""

    timestamp: str
    session_id: str | None
    verdicts: list[Row]
    call: Row | None
    prompt: Row | None

    @property
    def is_block(self) -> bool:
        return not self.call or self.call["status"] == "blocked"


def write_page(path: Path, sources: Sources, filters: Filters) -> None:
    if path.exists() and not path.is_file():
        raise Failure(f"{path} is no regular file; name the page, as in --html report.html")
    _, history, _, prices, zone = sources
    figures, found = overview(history, filters, zone, prices), history.sessions(filters)
    reports = {"tool": figures.tools, "day": figures.days}
    for by in (each for each in _GROUPINGS if is_quick(history, each, filters)):
        report = grouped(history, by, filters, zone, prices)
        if by not in _ONLY_IF_SEVERAL or len(report.rows) > 1:
            reports[by] = described(report, history, by, zone, sources.masking)
    listed = (tables.of_report(by, report, slice(MOST_ROWS)) for by, report in reports.items())
    objections = sorted(_objections(sources, filters), key=lambda each: each.timestamp, reverse=True)
    values = {
        "is_live": False,
        "policy": policy(is_live=False),
        "selection": _selection(filters, zone),
        "made_at": datetime.now().astimezone(zone),
        "first_day": history.first_day(),
        "overview": figures,
        "charts": charts(figures.days.rows),
        "tables": [table for table in listed if table.rows],
        "blocks": [each for each in objections if each.is_block],
        "remarks": [each for each in objections if not each.is_block],
        "timelines": [_timeline(sources, each, filters) for each in sources.sessions(found[:MOST_SESSIONS])],
        "all_sessions": len(found),
    }
    rewrite(path, render("report.html", sources.common_values() | values))


def _timeline(sources: Sources, session: Session, filters: Filters) -> Timeline:
    own = replace(filters, session=session.id)
    steps = sources.steps(Listing(own, MOST_STEPS).latest(sources.history))
    return Timeline(session, steps, sources.history.count(own.where()) - len(steps))


def _objections(sources: Sources, filters: Filters) -> list[Objection]:
    history = sources.history
    objections = []
    for call in sources.shown(list(history.in_order(both(filters.where(), history.judged_calls()), MOST_ROWS))):
        prompt = history.prompt_of(call)
        objections.append(Objection(call["timestamp"], call["session_id"], call["verdicts"], call, prompt))
    for stop in history.held_stops(filters):
        prompt = history.prompt_before(stop["session_id"], Position(stop["timestamp"], 0))
        verdicts = sources.masking.verdicts(stop["verdicts"])
        objections.append(Objection(stop["timestamp"], stop["session_id"], verdicts, None, prompt))
    return [each._replace(prompt=each.prompt and sources.masking.row(each.prompt)) for each in objections]


def _selection(filters: Filters, zone: tzinfo | None) -> list[str]:
    def word(name: str, value: object) -> str:
        if not isinstance(value, datetime):
            return f"{name} {value}"
        moment = value.astimezone(zone)
        if moment.time() != datetime.min.time():
            return f"{name} {moment:%Y-%m-%d %H:%M}"
        return f"since {moment:%Y-%m-%d}" if name == "since" else f"through {moment - timedelta(1):%Y-%m-%d}"

    return [word(name, value) for name, value in asdict(filters).items() if value]
