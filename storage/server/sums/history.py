"""The reads of a report, answered from the sums."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property, reduce

import orjson
from msgspec.structs import replace

from storage.filters import ANY_ROW, NO_ROW, Condition, Filters, both, either
from storage.reader import Row
from storage.reads import blocks, listing, sessions, targets
from storage.reads.history import History
from storage.server.fleet import Fleet
from storage.server.sums import keeping
from storage.server.sums.older_targets import UNREAD
from storage.server.sums.reading import Sums
from storage.server.sums.rollups import BEGINNINGS, CALLS, DENIALS, EDITS, HINDRANCES, USAGE

_SUBJECTS = {"calls": CALLS, "token_usage": USAGE}


def history_of(fleet: Fleet, timezone: str | None) -> History:
    state = fleet.server.is_mysql and keeping.state(fleet.server, timezone)
    return SummedHistory(fleet, Sums(fleet, state.old_end)) if state else History(fleet)


class SummedHistory(History):
    def __init__(self, fleet: Fleet, sums: Sums) -> None:
        super().__init__(fleet)
        self._sums = sums

    def sums(self, table: str, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None) -> Iterator[Row]:
        return self._sums.of(_SUBJECTS[table], keys, filters, cuts)

    def first_day(self) -> date | None:
        times = [time for each in (CALLS, USAGE) for time in self._sums.values(each, "MIN(timestamp)", ANY_ROW)]
        return date.fromisoformat(min(times)[:10]) if times else None

    def with_full_session(self, filters: Filters) -> Filters:
        if not (start := filters.session):
            return filters
        starting = "SUBSTR(session_id, 1, :length) = :start", {"start": start, "length": len(start)}
        found = {id for each in (CALLS, USAGE) for id in self._sums.values(each, "session_id", starting, "session_id")}
        return replace(filters, session=sessions.only_id(start, found))

    def expect_beginnings(self) -> None:
        _ = self._first_places

    def beginnings(self, ids: Sequence[str]) -> dict[str, tuple[Row, Row]]:
        return sessions.beginning_rows([self._firsts[id] for id in ids if id in self._firsts], self._beginnings_by_id)

    def reaching(self, pattern: str) -> Condition:
        return targets.reaching(self._source, pattern, self._sums.values(CALLS, "targets", ANY_ROW, "targets"))

    def perhaps_reaching(self, pattern: str) -> Condition | None:
        unread = _any([*self._sums.stretches(CALLS, UNREAD, "targets"), self._sums.unsummed(CALLS)])
        sifted = both(unread, targets.may_name(self._source, pattern))
        return targets.unrecorded(self._source, _any([*self._sums.older_stretches(pattern), sifted]))

    def older_commands(self, filters: Filters) -> targets.OlderCommands:
        return self._sums.older_commands(filters)

    def blocks(self, filters: Filters) -> list[Row]:
        return blocks.tallied(self._sums.of(HINDRANCES, ["rule"], filters), self._held_stops(filters))

    def permissions(self, filters: Filters) -> Row:
        rows = list(self._sums.of(HINDRANCES, [], filters))
        return {name: sum(row[name] for row in rows) for name in ("requests", "wait_ms")}

    def edits_by_path(self, filters: Filters) -> Counter[str]:
        edits: Counter[str] = Counter()
        for row in self._sums.of(EDITS, ["path"], filters):
            edits[row["path"]] += row["edits"]
        return edits

    def _beginnings_by_id(self, ids: list[int]) -> Iterator[Row]:
        """The short columns travel as one JSON array, since the driver is slow with each value."""
        columns = f"id, request, JSON_ARRAY({', '.join(sessions.OF_A_BEGINNING)}) AS packed"
        for row in listing.by_ids(self._source, ids, columns=columns):
            values = orjson.loads(row.pop("packed"))
            yield row | dict(zip(sessions.OF_A_BEGINNING, values, strict=True))

    def _held_stops(self, filters: Filters) -> Iterator[Row]:
        return blocks.held_stops(self._source, filters, _any(self._sums.around(DENIALS, filters, "seq")))

    @cached_property
    def _first_places(self) -> Iterator[Row]:
        return self._sums.of(BEGINNINGS, ["session_id"], Filters())

    @cached_property
    def _firsts(self) -> dict[str, Row]:
        """For each session, the ids of its first `step` and `prompt`."""
        places: dict[str, Row] = {}
        for row in self._first_places:
            known = places.setdefault(row["session_id"], {})
            for name in ("step", "prompt"):
                known[name] = min(filter(None, (known.get(name), row[f"first_{name}"])), default=None)
        return {
            id: {"session_id": id} | {name: place and int(place.rpartition(" ")[2]) for name, place in known.items()}
            for id, known in places.items()
        }


def _any(conditions: list[Condition]) -> Condition:
    return reduce(either, conditions, NO_ROW)
