"""`/calls`, `/calls/ID` and `/search`."""

from typing import Any

from audit.app import undo
from audit.app.listing import Listing, candidates_for
from audit.app.opening import machines
from audit.app.paging import Cursor, page
from audit.app.row_in_full import targets_of_row
from audit.app.search_indexing import still_indexing
from audit.reports import timeline
from cli.calls import rewritten_input
from cli.web.pages.view import NotFound, View, Visit
from cli.web.parameters import FILTERS
from storage.errors import Failure
from storage.filters import Filters
from storage.reader import Row
from storage.search import Query

CALLS, HITS, FILES = 100, 30, 50
_DIFF_LINES = 1000
_SECONDS_FOR_HOSTS = 3


def listed(visit: Visit) -> View:
    sources, parameters = visit
    shown = page(sources.history, parameters.listing(CALLS), parameters.cursor())
    values = {"page": shown, "rows": sources.shown(shown.rows)[::-1], "filters": FILTERS}
    return View("calls.html", values | {"selection": parameters.kept(*FILTERS, "limit")})


def found(visit: Visit) -> View:
    sources, parameters = visit
    history, query, notes = sources.history, Query(parameters.given.get("q", "")), list[str]()
    values: dict[str, Any] = {"query": query, "notes": notes, "page": None, "filters": FILTERS}
    values["selection"] = parameters.kept("q", *FILTERS, "limit")
    if query.terms and history.journal and still_indexing(history.journal.path):
        values |= {"is_indexing": True, "edition": "indexing"}  # no edition of the journal, so the page asks again
    elif query.terms:
        where = candidates_for(history, query, iter, notes.append)

        def is_hit(row: Row) -> bool:
            return query.matches(row) and query.matches(sources.masking.row(row))

        shown = page(history, parameters.listing(HITS), parameters.cursor(), where, is_hit)
        values |= {"page": shown, "rows": sources.shown(shown.rows)[::-1]}
    return View("search.html", values)


def in_full(visit: Visit, id: int) -> View:
    sources, parameters = visit
    history, which = sources.history, parameters.span(FILES)
    if not (stored := history.row(min(id, 2**62))):
        raise NotFound(f"there is no prompt or call {id}")
    row = sources.masking.row(stored) | {"verdicts": sources.masking.verdicts(history.verdicts(id))}
    values = {"row": row, "which": which}
    if not row["tool_name"]:
        return View("prompt.html", values | _of_prompt(visit, row))
    (step,) = timeline.steps([row], sources.changes, which, _DIFF_LINES)
    prompt = history.prompt_of(row)
    values |= {"step": step, "prompt": prompt and sources.masking.row(prompt), "rewritten": rewritten_input(row)}
    return View("call.html", values | {"targets": targets_of_row(history, row)})


def _of_prompt(visit: Visit, prompt: Row) -> dict[str, Any]:
    sources, parameters = visit
    history, cursor = sources.history, parameters.cursor()
    calls = history.calls_of(prompt)
    shown = page(
        history, Listing(Filters(), CALLS), Cursor(start=prompt["id"]) if cursor == Cursor() else cursor, calls
    )
    values = {"page": shown, "steps": sources.steps(shown.rows), "all_calls": history.count(calls), "plan": None}
    if not history.journal:
        return values
    try:
        wanted = undo.Wanted(prompt["project"] or "/", call=str(prompt["id"]))
        plan = undo.plan_undo(history.journal, wanted, machines(sources.home, _SECONDS_FOR_HOSTS))
    except Failure as problem:
        leftovers = problem.leftovers if isinstance(problem, undo.LaterPromptActed) else []
        return values | {"no_plan": str(problem), "leftovers": leftovers, "redacted": sources.redactor.text}
    return values | {"plan": plan, "leftovers": plan.leftovers, "redacted": sources.redactor.text}
