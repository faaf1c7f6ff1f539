"""Grouped sums: from a roll-up where one fits, and for the rest from the rows, which the roll-ups help to find."""

from collections.abc import Iterator, Sequence
from itertools import chain

import orjson
from msgspec.structs import replace

from storage.filters import Condition, Filters, both
from storage.projections.rollups import COMPUTED_KEYS
from storage.reader import Row
from storage.reads.sums import COLUMNS, fits, rounded
from storage.reads.targets import UNRECORDED_ON_SERVER, OlderCommands, matching
from storage.server.fleet import Fleet
from storage.server.sums.older_targets import UNREAD
from storage.server.sums.rollups import (
    BLOCK,
    CALLS,
    IS_OLD,
    MINUTE,
    OLD,
    OLDER_TARGETS,
    ROLLUPS,
    USAGE,
    Rollup,
    Subject,
    grouped,
    grouping,
)

_SMALL_GAP = 64  # between two stretches: reading it is cheaper than naming both
_REACHING: Condition = "targets != ''", {}


class Sums:
    def __init__(self, fleet: Fleet, old_end: int) -> None:
        self._fleet, self._old_end = fleet, old_end

    def of(
        self, subject: Subject, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None = None
    ) -> Iterator[Row]:
        """As `storage.reads.sums.sums`. The server works on them while the caller does something else."""
        fitting = next((each for each in _of(subject) if fits(each.keys, each.seconds, keys, filters, cuts)), None)
        inner, edges = _divided(filters, fitting) if fitting else (None, [filters])
        figures = {name: figure.of_rows for name, figure in subject.figures.items()}
        groups = {key: COMPUTED_KEYS.get(key, key) for key in keys}
        conditions = self._rest(subject, edges, filters)
        summed = self._summed(subject, fitting, keys, inner.where(), cuts) if fitting and inner else ()
        rest = [self._grouped(subject.rows, groups, figures, where, cuts) for where in conditions]
        return chain(summed, *rest)

    def older_commands(self, filters: Filters) -> OlderCommands:
        is_fitting = fits(OLDER_TARGETS.keys, OLDER_TARGETS.seconds, (), filters, None)
        inner, edges = _divided(filters, OLDER_TARGETS) if is_fitting else (None, [filters])
        summed, rest = [], self._rest(CALLS, edges, filters)
        if inner:
            summed = list(self._summed(CALLS, OLDER_TARGETS, ["targets"], both(inner.where(), _REACHING), None))
            rest += [both(each, inner.where()) for each in self.stretches(CALLS, UNREAD, "targets")]
        return OlderCommands(summed, [both(each, (UNRECORDED_ON_SERVER, {})) for each in rest])

    def older_stretches(self, pattern: str) -> list[Condition]:
        """Between them, they hold each older command that was read and reaches such a target."""
        sql = f"SELECT DISTINCT targets FROM audit_sums WHERE {self._in(OLDER_TARGETS, _REACHING)[0]}"
        where = matching((value for (value,) in self._fleet.server.tuples(sql)), pattern)
        return self._stretches(OLDER_TARGETS, where, "origin_seq") if where else []

    def stretches(self, subject: Subject, where: Condition, key: str) -> list[Condition]:
        """Between them, they hold each row of the sums that match, once. `where` asks about `key`."""
        return self._stretches(_of(subject, key)[0], where, "origin_seq")

    def around(self, subject: Subject, filters: Filters, position: str = "origin_seq") -> list[Condition]:
        """Stretches that hold all summed rows that match, and few others."""
        rollup = _of(subject)[-1]
        unknown = {name: None for name in filters.given() if COLUMNS.get(name, name) not in rollup.keys}
        times = {"since": rounded(filters.since, rollup.seconds, up=False), "until": filters.until}
        return self._stretches(rollup, replace(filters, **unknown | times).where(), position)

    def unsummed(self, subject: Subject) -> Condition:
        return f"{IS_OLD} AND id >= {self._old_end if subject.table == 'protokoll' else 0}", {}

    def values(self, subject: Subject, value: str, where: Condition, *keys: str) -> set[str]:
        """Of an expression over these keys, or the time."""
        parts = {
            "audit_sums": self._in(_of(subject, *keys)[0], where),
            subject.rows: both(self.unsummed(subject), where),
        }
        return {
            row["found"]
            for rows, (sql, parameters) in parts.items()
            for row in self._fleet.rows(f"SELECT DISTINCT {value} AS found FROM {rows} WHERE {sql}", parameters)
            if row["found"]
        }

    def _summed(
        self, subject: Subject, rollup: Rollup, keys: Sequence[str], where: Condition, cuts: Sequence[str] | None
    ) -> Iterator[Row]:
        """All but the durations travel as one JSON array, since the driver is slow with each value."""
        values = {key: key for key in keys} | {name: figure.of_sums for name, figure in subject.figures.items()}
        groups = list(keys)
        if cuts is not None:
            groups += _spans(cuts).values()
            values |= {"day": "DATE(MIN(timestamp))", "earliest": "MIN(timestamp)"}
        durations = values.pop("durations", "''")
        sql, parameters = self._in(rollup, where)
        # A session has few sums. Sorting those is quicker than keeping a table of that many groups.
        hint = "SQL_BIG_RESULT" if subject is USAGE and "session_id" in keys else ""
        listed = f"{hint} JSON_ARRAY({', '.join(values.values())}), {durations}"
        query = f"SELECT {listed} FROM audit_sums WHERE {sql} {grouping(groups)}"
        found = self._fleet.server.later(lambda: self._fleet.server.tuples(query, parameters))
        return (dict(zip(values, orjson.loads(packed), strict=True), durations=text) for packed, text in found)

    def _rest(self, subject: Subject, edges: list[Filters], filters: Filters) -> list[Condition]:
        """The rows that no sum stands for."""
        at_edges = [both(each, edge.where()) for edge in edges for each in self.around(subject, edge)]
        return [*at_edges, both(self.unsummed(subject), filters.where())]

    def _stretches(self, rollup: Rollup, where: Condition, position: str) -> list[Condition]:
        sql, parameters = self._in(rollup, where)
        found = f"SELECT DISTINCT stream_id, first_at, last_at FROM audit_sums WHERE {sql}"
        spans = _merged(sorted(self._fleet.server.tuples(found, parameters)))
        old = [f"id BETWEEN {first} AND {last}" for id, first, last in spans if id == OLD]
        ours = [f"stream_id = {id} AND {position} BETWEEN {first} AND {last}" for id, first, last in spans if id != OLD]
        return [(f"{whose} AND ({' OR '.join(each)})", {}) for whose, each in ((IS_OLD, old), ("TRUE", ours)) if each]

    def _in(self, rollup: Rollup, where: Condition) -> Condition:
        usable = f"(stream_id > {OLD} OR block < {self._old_end // BLOCK})"
        return both((f"roll_up = '{rollup.name}' AND {usable} AND timestamp IS NOT NULL", {}), where)

    def _grouped(
        self, rows: str, groups: dict[str, str], figures: dict[str, str], where: Condition, cuts: Sequence[str] | None
    ) -> Iterator[Row]:
        if cuts is not None:
            groups = groups | _spans(cuts)
            figures = figures | {"earliest": "MIN(timestamp)"}
        query = grouped(rows, groups | figures, len(groups), where[0])
        return self._fleet.server.later(lambda: self._fleet.rows(query, where[1]))


def _spans(cuts: Sequence[str]) -> dict[str, str]:
    minutes = ", ".join(str(int(cut[:2]) * 60 + int(cut[3:])) for cut in ("00:00", *sorted(cuts)))
    return {"day": "DATE(timestamp)", "part_of_day": f"INTERVAL({MINUTE}, {minutes})"}


def _of(subject: Subject, *keys: str) -> list[Rollup]:
    return [rollup for rollup in ROLLUPS if subject in rollup.subjects and set(keys) <= set(rollup.keys)]


def _divided(filters: Filters, rollup: Rollup) -> tuple[Filters | None, list[Filters]]:
    """The whole spans of the roll-up, and what lies before and after them."""
    since, until = rounded(filters.since, rollup.seconds, up=True), rounded(filters.until, rollup.seconds, up=False)
    if since and until and since >= until:
        return None, [filters]
    edges = [replace(filters, until=since), replace(filters, since=until)]
    partial = [edge for edge in edges if edge.since and edge.until and edge.since != edge.until]
    return replace(filters, since=since, until=until), partial


def _merged(spans: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    merged: list[tuple[int, int, int]] = []
    for id, first, last in spans:
        if merged and merged[-1][0] == id and first <= merged[-1][2] + _SMALL_GAP:
            merged[-1] = id, merged[-1][1], max(last, merged[-1][2])
        else:
            merged.append((id, first, last))
    return merged
