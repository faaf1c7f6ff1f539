"""Selecting and searching rows, and one row in full."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from audit.app.opening import Warn, configuration
from audit.system.home import Home
from storage import search_index
from storage.filters import ANY_ROW, Condition, Filters, both
from storage.reader import Row
from storage.reads.history import History
from storage.search import Query


class Listing(NamedTuple):
    filters: Filters
    target: str | None  # a host that the command reaches
    limit: int

    @property
    def is_narrowed(self) -> bool:
        return bool(self.target) or self.filters != Filters()

    def latest(
        self, history: History, *, where: Condition = ANY_ROW, keep: Callable[[Row], bool] | None = None
    ) -> list[Row]:
        """Oldest first."""
        candidates, reaches = self._by_target()

        def is_kept(row: Row) -> bool:
            return reaches(row) and (not keep or keep(row))

        return history.latest(
            self.filters, self.limit, where=both(candidates, where), keep=is_kept if keep or self.target else None
        )

    def news(self, history: History) -> Iterator[list[Row]]:
        """Each item is what has come or changed since the one before, or since this call."""
        candidates, reaches = self._by_target()
        follower = history.follower(self.filters, candidates)
        return iter(lambda: list(filter(reaches, follower.news())), None)

    def search(self, history: History, query: Query, progress: search_index.Progress, warn: Warn) -> list[Row]:
        where = query.portable_condition()
        if history.journal:
            try:
                where = search_index.condition(history.journal, query, progress)
            except search_index.Unavailable as problem:
                warn(f"searching without the index, because {problem}")
        return self.latest(history, where=where, keep=query.matches)

    def _by_target(self) -> tuple[Condition, Callable[[Row], bool]]:
        if not (host := self.target):
            return ANY_ROW, lambda _: True
        from audit.app import targets  # with the shell reader

        return targets.candidates(host), lambda row: targets.reaches(row, host)


def in_full(home: Home, history: History, id: int) -> Row:
    """With `verdicts` and `files`. The journal knows what a call changed; the server, the versions that it saved."""
    row = history.required_row(id)
    if not history.journal:
        return row | {"verdicts": history.verdicts(id), "files": history.versions_of_call(row)}
    from audit.files.summary import file_changes  # with the redactor
    from audit.recording.redactors import redactor_for

    files = file_changes(history.journal, id, redactor_for(home, configuration(home)))
    return row | {"verdicts": history.verdicts(id), "files": files}
