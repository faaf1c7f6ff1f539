"""`/` and `/sessions/ID`."""

from bisect import bisect_right

from msgspec.structs import replace

from audit.app.listing import Listing
from audit.app.paging import Cursor, Page, page
from audit.reports.sessions import at_work
from audit.reports.statistics import report
from audit.system.times import parse_time
from cli.text import telling_length
from cli.web import addresses
from cli.web.pages.view import NotFound, View, Visit
from cli.web.parameters import WHO_AND_WHEN
from storage.filters import Filters, both
from storage.reader import Row
from storage.reads.history import History
from storage.reads.listing import Position, after, before

SESSIONS, STEPS = 30, 100
_MOST_STEPS_WHILE_GROWING, _PROMPTS_AROUND = 400, 25


def listed(visit: Visit) -> View:
    sources, parameters = visit
    history, which = sources.history, parameters.span(SESSIONS)
    filters = history.with_full_session(parameters.filters())
    found = history.sessions(filters)
    today = replace(filters, since=parse_time("today", sources.zone), until=None)
    values = {
        "sessions": sources.sessions(found[which]),
        "all_sessions": len(found),
        "id_length": telling_length([row["session_id"] or "" for row in found]),
        "which": which,
        "at_work": len(at_work(history, found)),
        "today": report(history, "assistant", today, sources.zone, sources.prices).totals,
        "filters": WHO_AND_WHEN,
        "selection": parameters.kept(*WHO_AND_WHEN),
    }
    return View("sessions.html", values)


def timeline(visit: Visit, id: str) -> View:
    sources, parameters = visit
    history = sources.history
    own = history.with_full_session(Filters(session=id))
    if not (found := history.sessions(own)):
        raise NotFound(f"there is no session {id}")
    (session,) = sources.sessions(found)
    cursor, kept = parameters.cursor(), parameters.number("keep")
    shown = _grown(history, own, kept) if kept else page(history, Listing(own, STEPS), cursor)
    if not shown.rows:
        raise NotFound(f"session {id} has no step there")
    first, last = Position.of(shown.rows[0]), Position.of(shown.rows[-1])
    prompts = history.prompts(session.id)
    ongoing = bisect_right(prompts, first)  # how many have begun by the first step
    start, end = max(0, ongoing - _PROMPTS_AROUND), bisect_right(prompts, last) + _PROMPTS_AROUND
    outline = [sources.masking.row(row) for row in history.by_ids([place.id for place in prompts[start:end]])]
    values = {
        "session": session,
        "page": shown,
        "steps": sources.steps(shown.rows),
        "earlier": history.count(both(own.where(), before(first))) if shown.earlier else 0,
        "later": history.count(both(own.where(), after(last))) if shown.later else 0,
        "numbers": {place.id: number for number, place in enumerate(prompts, 1)},
        "outline": outline,
        "prompts_before": prompts[:start],
        "prompts_after": prompts[end:],
        "continued": next(iter(sources.shown(_continued(outline, first))), None),
        "source": _source(session.id, first, parameters.kept()) if cursor == Cursor() else None,
    }
    return View("session.html", values)


def _source(session: str, first: Position, kept: dict[str, str]) -> str:
    """Where the end of a timeline gets its news, without losing the steps that someone may be sources."""
    return addresses.page(addresses.session(session), kept, keep=first.id)


def _grown(history: History, own: Filters, first_id: int) -> Page:
    since_then = history.count(both(own.where(), after(Position.of(history.required_row(first_id)))))
    return page(history, Listing(own, min(since_then + 1, _MOST_STEPS_WHILE_GROWING)), Cursor())


def _continued(outline: list[Row], first: Position) -> list[Row]:
    """The prompt in the midst of which the page begins, if any."""
    begun = [prompt for prompt in outline if Position.of(prompt) <= first]
    return [prompt for prompt in begun[-1:] if prompt["id"] != first.id]
