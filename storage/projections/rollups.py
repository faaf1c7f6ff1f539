"""Sums of `calls` and `token_usage`, kept by triggers, so that a report does not take longer as history grows.

The expressions that define a figure suit SQLite, MariaDB and MySQL: where no roll-up fits, a report runs them itself.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from storage.projections.projection import Projection
from storage.projections.usage import TOKEN_COLUMNS

QUARTER_HOUR, HOUR, DAY = 900, 3600, 86_400  # every time zone's days begin on a quarter of an hour


def _count(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END"


_MS = "COALESCE(tool_ms, duration_ms)"
_HAS_RUN = f"tool_name IS NOT NULL AND status IN ('completed', 'failed') AND {_MS} >= 0"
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
    "calls": "timestamp, status, tool_ms, duration_ms, tokens_input, tokens_output",
    "token_usage": ", ".join((*TOKEN_COLUMNS.values(), "speed", "is_partial")),
}


def _schema(rollup: Rollup) -> Iterator[str]:
    name, table = rollup.name, rollup.table
    keys = ", ".join(("timestamp", *rollup.keys))
    figures = ", ".join(_figures(rollup, "+"))
    yield f"CREATE TABLE {name} ({keys}, {figures}, PRIMARY KEY ({keys})) WITHOUT ROWID"
    change = f"UPDATE OF {_INPUTS[table]}"
    for trigger, moment, sign in (
        ("new", "AFTER INSERT", "+"),
        ("old", f"BEFORE {change}", "-"),
        ("now", f"AFTER {change}", "+"),
    ):
        yield f"CREATE TRIGGER {name}_{trigger} {moment} ON {table} BEGIN {_tally(rollup, sign)}; END"


def _tally(rollup: Rollup, sign: str) -> str:
    """The statement that adds a row to the roll-up, or takes it out."""
    figures = _figures(rollup, sign)
    values = ", ".join([*_keys(rollup).values(), *(value for value, _ in figures.values())])
    changes = ", ".join(f"{name} = {change}" for name, (_, change) in figures.items())
    return f"""INSERT INTO {rollup.name} SELECT {values} FROM {rollup.table} WHERE id = NEW.id
        ON CONFLICT ({", ".join(_keys(rollup))}) DO UPDATE SET {changes}"""


def _keys(rollup: Rollup) -> Mapping[str, str]:
    seconds = "strftime('%s', SUBSTR(timestamp, 1, 19))"
    start = f"datetime({seconds} / {rollup.seconds} * {rollup.seconds}, 'unixepoch') || '.000000'"
    return {"timestamp": start} | {key: COMPUTED_KEYS.get(key, f"COALESCE({key}, '')") for key in rollup.keys}


def _figures(rollup: Rollup, sign: str) -> Mapping[str, tuple[str, str]]:
    """Each column, with a row's value for it and with what becomes of the column."""
    figures = {name: (value, f"{name} {sign} excluded.{name}") for name, value in SUMS[rollup.table].items()}
    if rollup.table != "calls":
        return figures
    longest, durations = "MAX(max_ms, excluded.max_ms)", "durations || excluded.durations"
    if sign == "-":
        same = " AND ".join(f"{value} = excluded.{key}" for key, value in _keys(rollup).items())
        longest = f"""CASE WHEN excluded.max_ms = 0 THEN max_ms ELSE (SELECT COALESCE(MAX({DURATION}), 0) FROM calls
            WHERE timestamp >= excluded.timestamp
            AND timestamp < datetime(excluded.timestamp, '+{rollup.seconds} seconds')
            AND id != NEW.id AND {same}) END"""
        at = "INSTR(durations, excluded.durations)"
        durations = f"""CASE WHEN excluded.durations = '' THEN durations
            ELSE SUBSTR(durations, 1, {at} - 1) || SUBSTR(durations, {at} + 1) END"""
    return figures | {
        "max_ms": (f"COALESCE({DURATION}, 0)", longest),
        "durations": (f"CASE WHEN {DURATION} IS NULL THEN '' ELSE CHAR({DURATION_CLASS}) END", durations),
    }


SCHEMA = (
    *(statement for rollup in ROLLUPS for statement in _schema(rollup)),
    "CREATE INDEX usage_sums_by_session ON usage_sums (session_id)",
)

PROJECTION = Projection(1, SCHEMA, lambda db, entry: None)
