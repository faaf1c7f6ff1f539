"""Sums of `calls` and `token_usage`, so that a report does not take longer as history grows.

The rows that a fold has added are summed together at its end. From then on, `change_row` keeps them right.

The expressions that define a figure suit SQLite, MariaDB and MySQL: where no roll-up fits, a report runs them itself.
"""

from collections.abc import Mapping
from functools import cache
from sqlite3 import Connection
from typing import Any, NamedTuple

from storage.call_facts import HAVE_RUN
from storage.projections.projection import Projection, update_row

TOKEN_COLUMNS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_write": "cache_write_tokens",
    "cache_write_1h": "cache_write_1h_tokens",
    "cache_read": "cache_read_tokens",
    "web_searches": "web_searches",
}
QUARTER_HOUR, HOUR, DAY = 900, 3600, 86_400  # every time zone's days begin on a quarter of an hour


def _count(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END"


_MS = "COALESCE(tool_ms, duration_ms)"
_HAS_RUN = f"tool_name IS NOT NULL AND status IN {HAVE_RUN} AND {_MS} >= 0"
_LEAD = f"(0 + SUBSTR({_MS}, 1, 3))"
_CLASSES_PER_DIGIT = 1024

DURATION = f"CASE WHEN {_HAS_RUN} THEN {_MS} END"
# A duration's number of digits and its first three, rounded by at most 1.5 %. `duration_of` is the way back.
DURATION_CLASS = f"""CASE WHEN NOT ({_HAS_RUN}) THEN NULL WHEN {_MS} < 100 THEN 1 + {_MS}
    ELSE 1 + {_CLASSES_PER_DIGIT} * (LENGTH({_MS}) - 3) + {_LEAD} + CASE WHEN {_LEAD} < 200 THEN {_LEAD} % 2
        WHEN {_LEAD} < 500 THEN 2 - ({_LEAD} + 2) % 5 ELSE 5 - ({_LEAD} + 5) % 10 END END"""

# Some models cost more above these sizes of a request.
_CONTEXT = "input_tokens + cache_write_tokens + cache_read_tokens"
_TIERS = " ".join(f"WHEN {_CONTEXT} > {size} THEN {size}" for size in (272_000, 200_000, 100_000))
PRICED_BY = ("model", "speed", "context_over")
COMPUTED_KEYS = {"context_over": f"CASE WHEN kind = 'remainder' THEN 0 {_TIERS} ELSE 0 END"}

SUMS = {
    "calls": {
        "calls": _count("tool_name IS NOT NULL"),
        "failed": _count("tool_name IS NOT NULL AND status = 'failed'"),
        "blocked": _count("tool_name IS NOT NULL AND status = 'blocked'"),
        "prompts": _count("tool_name IS NULL"),
        "estimated_tokens": "COALESCE(tokens_total, 0)",  # an old script's row may have none
        "total_ms": f"COALESCE({DURATION}, 0)",
    },
    "token_usage": {
        **{column: column for column in TOKEN_COLUMNS.values()},
        "responses": _count("kind = 'response'"),
        "partial_responses": "is_partial",
    },
}


def duration_of(duration_class: int) -> int:
    zeros, lead = divmod(duration_class - 1, _CLASSES_PER_DIGIT)
    return lead * int(10**zeros)


class Rollup(NamedTuple):
    """`timestamp` is the start of a span of `seconds`. One of `calls` holds each duration's class as a character."""

    name: str
    table: str
    seconds: int
    keys: tuple[str, ...]


_WHERE = ("project", "host", "user", "assistant")
_WHO = ("session_id", *_WHERE)
# A report takes the first that fits.
ROLLUPS = (
    Rollup("tool_sums", "calls", DAY, ("tool_name", "targets", *_WHERE)),
    Rollup("session_sums", "calls", QUARTER_HOUR, _WHO),
    Rollup("model_sums", "token_usage", HOUR, PRICED_BY),
    Rollup("usage_sums", "token_usage", QUARTER_HOUR, (*_WHO, *PRICED_BY)),
)
_INPUTS = {
    "calls": {"timestamp", "status", "tool_ms", "duration_ms", "tokens_input", "tokens_output"},
    "token_usage": {*TOKEN_COLUMNS.values(), "speed", "is_partial"},
}
_STARTS = {
    DAY: "SUBSTR(timestamp, 1, 11) || '00:00:00.000000'",
    HOUR: "SUBSTR(timestamp, 1, 14) || '00:00.000000'",
    QUARTER_HOUR: "PRINTF('%.14s%02d:00.000000', timestamp, SUBSTR(timestamp, 15, 2) / 15 * 15)",
}
_IS_NEW = "origin_seq > (SELECT seq FROM fold)"


class _Figure(NamedTuple):
    """A column of a roll-up."""

    of_row: str
    of_rows: str  # an aggregate of `{}`
    change: str  # what becomes of the column


def add_new_rows(db: Connection) -> None:
    """Call it at the end of a fold, before its position moves."""
    for table in SUMS:
        if db.execute(f"SELECT 1 FROM {table} WHERE {_IS_NEW} LIMIT 1").fetchone():
            for statement in _of_new_rows(table):
                db.execute(statement)


def change_row(db: Connection, table: str, id: int, changes: dict[str, Any], *, is_summed: bool) -> None:
    affects_sums = is_summed and not _INPUTS[table].isdisjoint(changes)
    for statement in _of_one_row(table, "-") if affects_sums else ():
        db.execute(statement, (id,))
    update_row(db, table, id, changes)
    for statement in _of_one_row(table, "+") if affects_sums else ():
        db.execute(statement, (id,))


@cache
def _of_new_rows(table: str) -> list[str]:
    def statement(rollup: Rollup) -> str:
        sums = [figure.of_rows.format(figure.of_row) for figure in _figures(rollup, "+").values()]
        places = ", ".join(str(place + 1) for place in range(len(_keys(rollup))))
        return _tally(rollup, "+", sums, f"{_IS_NEW} GROUP BY {places}")

    return [statement(rollup) for rollup in ROLLUPS if rollup.table == table]


@cache
def _of_one_row(table: str, sign: str) -> list[str]:
    def statement(rollup: Rollup) -> str:
        return _tally(rollup, sign, [figure.of_row for figure in _figures(rollup, sign).values()], "id = ?1")

    return [statement(rollup) for rollup in ROLLUPS if rollup.table == table]


def _schema(rollup: Rollup) -> str:
    keys, figures = ", ".join(_keys(rollup)), ", ".join(_figures(rollup, "+"))
    return f"CREATE TABLE {rollup.name} ({keys}, {figures}, PRIMARY KEY ({keys})) WITHOUT ROWID"


def _tally(rollup: Rollup, sign: str, values: list[str], rows: str) -> str:
    """The statement that adds rows to the roll-up, or takes one out."""
    keys = _keys(rollup)
    changes = ", ".join(f"{name} = {figure.change}" for name, figure in _figures(rollup, sign).items())
    return f"""INSERT INTO {rollup.name} SELECT {", ".join([*keys.values(), *values])} FROM {rollup.table} WHERE {rows}
        ON CONFLICT ({", ".join(keys)}) DO UPDATE SET {changes}"""


def _keys(rollup: Rollup) -> Mapping[str, str]:
    start = _STARTS[rollup.seconds]
    return {"timestamp": start} | {key: COMPUTED_KEYS.get(key, f"COALESCE({key}, '')") for key in rollup.keys}


def _figures(rollup: Rollup, sign: str) -> Mapping[str, _Figure]:
    sums = SUMS[rollup.table].items()
    figures = {name: _Figure(value, "SUM({})", f"{name} {sign} excluded.{name}") for name, value in sums}
    if rollup.table != "calls":
        return figures
    longest, durations = "MAX(max_ms, excluded.max_ms)", "durations || excluded.durations"
    if sign == "-":
        same = " AND ".join(f"{value} = excluded.{key}" for key, value in _keys(rollup).items())
        longest = f"""CASE WHEN excluded.max_ms = 0 THEN max_ms ELSE (SELECT COALESCE(MAX({DURATION}), 0) FROM calls
            WHERE timestamp >= excluded.timestamp
            AND timestamp < datetime(excluded.timestamp, '+{rollup.seconds} seconds')
            AND id != ?1 AND NOT {_IS_NEW} AND {same}) END"""
        at = "INSTR(durations, excluded.durations)"
        durations = f"""CASE WHEN excluded.durations = '' THEN durations
            ELSE SUBSTR(durations, 1, {at} - 1) || SUBSTR(durations, {at} + 1) END"""
    as_character = f"CASE WHEN {DURATION} IS NULL THEN '' ELSE CHAR({DURATION_CLASS}) END"
    return figures | {
        "max_ms": _Figure(f"COALESCE({DURATION}, 0)", "MAX({})", longest),
        "durations": _Figure(as_character, "COALESCE(GROUP_CONCAT({}, ''), '')", durations),
    }


SCHEMA = (
    *map(_schema, ROLLUPS),
    "CREATE INDEX usage_sums_by_session ON usage_sums (session_id)",
)

PROJECTION = Projection(1, SCHEMA, lambda db, entry: None)
