"""Selecting and searching rows, and one row in full."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from audit.app.opening import Warn, configuration
from audit.system.home import Home
from storage import search_index
from storage.filters import ANY_ROW, Condition, Filters, both, either
from storage.reader import Row
from storage.reads.history import History
from storage.reads.targets import matches, may_name
from storage.search import Query

Keep = Callable[[Row], bool]


class Listing(NamedTuple):
    filters: Filters
    limit: int
    target: str | None = None  # a glob for a host or guest that the command reaches
    rule: str | None = None
    verdict: str | None = None
    model: str | None = None  # that the session has used

    @property
    def is_narrowed(self) -> bool:
        return self != Listing(Filters(), self.limit)

    def latest(self, history: History, *, where: Condition = ANY_ROW, keep: Keep | None = None) -> list[Row]:
        """Oldest first."""
        return self.nearest(history, where=where, keep=keep)[::-1]

    def nearest(
        self, history: History, *, where: Condition = ANY_ROW, keep: Keep | None = None, oldest_first: bool = False
    ) -> list[Row]:
        """The rows at one end, from there on."""
        candidates, is_wanted = self._narrowed(history)
        batch = self.limit * 4 if keep or is_wanted else self.limit
        rows = history.in_order(both(candidates, where), batch, oldest_first=oldest_first)
        return list(islice(filter(keep, filter(is_wanted, rows)), self.limit))

    def news(self, history: History) -> Iterator[list[Row]]:
        """Each item is what has come or changed since the one before, or since this call."""
        follower = history.follower()

        def look() -> list[Row]:
            if not (ids := follower.changed_ids()):
                return []
            candidates, is_wanted = self._narrowed(history)
            return list(filter(is_wanted, history.by_ids(ids, candidates)))

        return iter(look, None)

    def _narrowed(self, history: History) -> tuple[Condition, Keep | None]:
        where = history.with_full_session(self.filters).where()
        if self.rule or self.verdict:
            where = both(where, history.spoken_on(self.rule, self.verdict))
        if self.model:
            where = both(where, history.using_model(self.model))
        if not (target := self.target):
            return where, None
        reaching = history.reaching(target)
        if not (unrecorded := history.without_targets()):
            return both(where, reaching), None
        from audit.app.targets import targets_in_request  # with the shell reader

        older = both(unrecorded, may_name(target)) if history.journal else unrecorded
        recorded = history.ids(both(where, reaching))
        return (
            both(where, either(reaching, older)),
            lambda row: row["id"] in recorded or matches(targets_in_request(row), target),
        )


def candidates_for(history: History, query: Query, progress: search_index.Progress, warn: Warn) -> Condition:
    if history.journal:
        try:
            return search_index.condition(history.journal, query, progress)
        except search_index.Unavailable as problem:
            warn(f"searching without the index, because {problem}")
    return query.portable_condition()


def older_targets(row: Row) -> list[str]:
    from audit.app.targets import targets_in_request  # with the shell reader

    return targets_in_request(row)


def in_full(home: Home, history: History, id: int) -> Row:
    """With `verdicts`, `files`, `targets`, a call's `prompt` and a prompt's `calls`.

    The journal knows what a call changed; the server, the versions that it saved.
    """
    row = history.required_row(id)
    row |= {"verdicts": history.verdicts(id), "targets": targets_of_row(history, row)}
    if not row["tool_name"]:
        calls = history.with_verdicts(list(history.in_order(history.calls_of(row), 500, oldest_first=True)))
        return row | {"prompt": None, "calls": calls, "files": history.files_of(calls)}
    row |= {"prompt": history.prompt_of(row), "calls": []}
    if not history.journal:
        return row | {"files": history.versions_of_call(row)}
    from audit.files.summary import file_changes  # with the redactor
    from audit.recording.redactors import redactor_for

    return row | {"files": file_changes(history.journal, id, redactor_for(home, configuration(home)))}


def targets_of_row(history: History, row: Row) -> list[str]:
    recorded = history.targets(row["id"])
    return older_targets(row) if recorded is None and row["tool_name"] else recorded or []
