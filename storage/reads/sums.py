"""Grouped sums of `calls` and `token_usage`: from a roll-up where one fits, and from the rows for the rest."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from storage.filters import Condition, Filters
from storage.projections.rollups import COMPUTED_KEYS, DURATION, DURATION_CLASS, ROLLUPS, SUMS, Rollup
from storage.reader import Reader, Row, Source

# Where a grouping or a filter is not named like its column:
COLUMNS = {"session": "session_id", "sessions": "session_id", "tool": "tool_name"}
DAY = "SUBSTR(timestamp, 1, 10)"


def sums(
    source: Source, table: str, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None
) -> Iterator[Row]:
    """Rows with the keys and the table's figures; one group may come as several.

    With `cuts`, no row spans a UTC midnight or one of these UTC times of day, and each has its `day` and `earliest`.
    A row of `calls` has `max_ms`, and `durations`: a character for the class of each.
    """
    rollup = _fitting(table, keys, filters, cuts) if isinstance(source, Reader) else None
    if rollup:
        since, until = rounded(filters.since, rollup.seconds, up=True), rounded(filters.until, rollup.seconds, up=False)
        if not (since and until and since >= until):
            yield from _rolled_up(source, rollup, keys, replace(filters, since=since, until=until), cuts)
            if since != filters.since:
                yield from row_by_row(source, table, keys, replace(filters, until=since).where(), cuts)
            if until != filters.until:
                yield from row_by_row(source, table, keys, replace(filters, since=until).where(), cuts)
            return
    yield from row_by_row(source, table, keys, filters.where(), cuts)


def _fitting(table: str, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None) -> Rollup | None:
    fitting = (each for each in ROLLUPS if each.table == table and fits(each.keys, each.seconds, keys, filters, cuts))
    return next(fitting, None)


def fits(held: Sequence[str], seconds: int, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None) -> bool:
    """Whether sums by the keys `held`, over spans of `seconds`, answer the question."""
    used = {COLUMNS.get(name, name) for name in filters.given()} - {"since", "until"} | set(keys)
    minutes = [int(cut[:2]) * 60 + int(cut[3:]) for cut in cuts or ()]
    return used <= set(held) and not any(minute * 60 % seconds for minute in minutes)


def rounded(moment: datetime | None, seconds: int, *, up: bool) -> datetime | None:
    if moment is None:
        return None
    spans, rest = divmod(moment.timestamp(), seconds)
    if up and rest:
        spans += 1
    return datetime.fromtimestamp(spans * seconds, UTC)


def _rolled_up(
    source: Source, rollup: Rollup, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None
) -> Iterator[Row]:
    figures = {name: f"SUM({name})" for name in SUMS[rollup.table]}
    if rollup.table == "calls":
        figures |= {"max_ms": "MAX(max_ms)", "durations": "GROUP_CONCAT(durations, '')"}
    return _grouped(source, rollup.name, {key: key for key in keys}, figures, filters.where(), cuts)


def row_by_row(
    source: Source, table: str, keys: Sequence[str], where: Condition, cuts: Sequence[str] | None
) -> Iterator[Row]:
    groups = {key: COMPUTED_KEYS.get(key, key) for key in keys}
    figures = {name: f"SUM({value})" for name, value in SUMS[table].items()}
    if table == "calls":
        groups["duration_class"] = DURATION_CLASS
        figures |= {"max_ms": f"MAX({DURATION})", "how_many": "COUNT(*)"}
    for row in _grouped(source, table, groups, figures, where, cuts):
        if table == "calls":
            row["durations"] = chr(int(row["duration_class"])) * row["how_many"] if row["duration_class"] else ""
        yield row


def _grouped(
    source: Source,
    table: str,
    groups: dict[str, str],
    figures: dict[str, str],
    where: Condition,
    cuts: Sequence[str] | None,
) -> Iterator[Row]:
    if cuts is not None:
        groups = (
            groups | {"day": DAY} | {f"cut_{at}": f"SUBSTR(timestamp, 12, 5) >= '{cut}'" for at, cut in enumerate(cuts)}
        )
        figures = figures | {"earliest": "MIN(timestamp)"}
    sql, parameters = where
    columns = ", ".join(f"{value} AS {name}" for name, value in (groups | figures).items())
    positions = ", ".join(str(at + 1) for at in range(len(groups)))
    return source.rows(f"SELECT {columns} FROM {table} WHERE {sql} GROUP BY {positions}", parameters)
