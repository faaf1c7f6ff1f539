"""Selecting and searching rows."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from audit.app.opening import Warn
from storage import search_index
from storage.filters import ANY_ROW, Condition, Filters, both, either
from storage.reader import Row
from storage.reads import operations
from storage.reads.history import History
from storage.reads.targets import matches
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

    def operations(self, history: History) -> list[Row]:
        """The user's own that match, the latest first. Only the journal lists them."""
        if not (history.journal and self.admits_operations):
            return []
        return operations.latest(history.journal, self.filters, self.target, self.limit)

    @property
    def admits_operations(self) -> bool:
        return operations.FILTERS.issuperset(self.filters.given()) and not (self.rule or self.verdict or self.model)

    def nearest(
        self, history: History, *, where: Condition = ANY_ROW, keep: Keep | None = None, oldest_first: bool = False
    ) -> list[Row]:
        """The rows at one end, from there on."""
        candidates, is_wanted = self._narrowed(history)
        batch = self.limit * 4 if keep or is_wanted else self.limit
        where = both(where, candidates)
        if not (keep or self.rule or self.verdict):  # these come with their own few candidates
            where = both(where, history.shortcut(self.filters))
        rows = history.in_order(where, batch, oldest_first=oldest_first)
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
        if not (older := history.perhaps_reaching(target)):
            return both(where, reaching), None
        from audit.app.older_targets import targets_in_request  # with the adapters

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
