"""What `audit_sums` holds. Each of its rows sums up rows of one block: a stretch of one stream's events.

The old scripts' rows count as stream 0, in blocks of their ids.
"""

from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from storage.projections.rollups import COMPUTED_KEYS, DAY, DURATION, DURATION_CLASS, PRICED_BY, QUARTER_HOUR, SUMS
from storage.reads.history import WAIT_MS

BLOCK, OLD = 1024, 0
IS_OLD = "stream_id IS NULL AND origin_seq IS NULL AND origin_item IS NULL"  # all three, for the index
DENIAL = '"deny"'  # in the facts of an event
MINUTE = "(HOUR(timestamp) * 60 + MINUTE(timestamp))"


class Figure(NamedTuple):
    of_rows: str
    of_sums: str


class Subject(NamedTuple):
    """Something that is summed up."""

    table: str  # whose changes change it
    rows: str  # a FROM clause
    figures: Mapping[str, Figure]


class Rollup(NamedTuple):
    """`timestamp` is the start of a span of `seconds`."""

    name: str
    subjects: tuple[Subject, ...]  # with the same rows
    seconds: int
    keys: tuple[str, ...]

    @property
    def table(self) -> str:
        return self.subjects[0].table

    @property
    def figures(self) -> dict[str, str]:
        return {name: figure.of_rows for subject in self.subjects for name, figure in subject.figures.items()}

    @property
    def columns(self) -> tuple[str, ...]:
        return "timestamp", *self.keys, *self.figures, "first_at", "last_at"

    def selection(self, where: str, position: str, **computed: str) -> str:
        """`computed` has SQL for keys that the rows lack."""
        minutes = self.seconds // 60
        start = f"TIMESTAMP(DATE(timestamp)) + INTERVAL {MINUTE} DIV {minutes} * {minutes} MINUTE"
        groups = [start, *((COMPUTED_KEYS | computed).get(key, key) for key in self.keys)]
        figures = [*self.figures.values(), f"MIN({position})", f"MAX({position})"]
        columns = dict(zip(self.columns, groups + figures, strict=True))
        return grouped(self.subjects[0].rows, columns, len(groups), where)


def rows_of_block(stream_id: str, block: str) -> tuple[str, str]:
    """A condition, and the column that orders the stream. All four are SQL."""
    whose, position = (IS_OLD, "id") if stream_id == str(OLD) else (f"stream_id = {stream_id}", "origin_seq")
    return f"{whose} AND {position} >= {block} * {BLOCK} AND {position} < ({block} + 1) * {BLOCK}", position


def grouped(rows: str, columns: Mapping[str, str], groups: int, where: str) -> str:
    """By so many of the first columns."""
    listed = ", ".join(f"{value} AS {name}" for name, value in columns.items())
    return f"SELECT {listed} FROM {rows} WHERE {where} {grouping([str(at + 1) for at in range(groups)])}"


def grouping(groups: list[str]) -> str:
    return f"GROUP BY {', '.join(groups)}" if groups else "HAVING COUNT(*) > 0"


def _sums(values: Mapping[str, str]) -> dict[str, Figure]:
    return {name: Figure(f"SUM({value})", f"SUM({name})") for name, value in values.items()}


def _joined(text: str) -> str:
    return f"COALESCE(GROUP_CONCAT({text} SEPARATOR ''), '')"


_CLASS = f"CONVERT(UNHEX(LPAD(HEX({DURATION_CLASS}), 4, '0')) USING utf16)"
_PLACE = "CONCAT(timestamp, ' ', LPAD(id, 20, '0'))"

CALLS = Subject(
    "protokoll",
    "calls",
    {
        **_sums(SUMS["calls"]),
        "max_ms": Figure(f"MAX({DURATION})", "MAX(max_ms)"),
        "durations": Figure(_joined(f"CONVERT({_CLASS} USING utf8mb4)"), _joined("durations")),
    },
)
USAGE = Subject("token_usage", "token_usage", _sums(SUMS["token_usage"]))
BEGINNINGS = Subject(
    "protokoll",
    "calls",
    {
        "first_step": Figure(f"MIN({_PLACE})", "MIN(first_step)"),
        "first_prompt": Figure(f"MIN(IF(tool_name IS NULL, {_PLACE}, NULL))", "MIN(first_prompt)"),
    },
)
HINDRANCES = Subject(
    "protokoll",
    "calls",
    _sums(
        {
            "blocks": "status = 'blocked'",
            "requests": "needed_permission <=> 1",
            "wait_ms": f"IF(needed_permission = 1, COALESCE({WAIT_MS}, 0), 0)",
        }
    ),
)
EDITS = Subject(
    "protokoll",
    """(SELECT calls.*, COALESCE(edited_path, file_path) AS path FROM calls LEFT JOIN file_backup_history AS saved
        ON edited_path IS NULL AND saved.tool_use_id = calls.tool_use_id
        WHERE edited_path IS NOT NULL AND status = 'completed' OR saved.id IS NOT NULL) AS edited""",
    {"edits": Figure("COUNT(DISTINCT id)", "SUM(edits)")},
)
DENIALS = Subject(
    "audit_events",
    f"""(SELECT stream_id, seq AS origin_seq,
        TIMESTAMP'1970-01-01 00:00:00' + INTERVAL time_us MICROSECOND AS timestamp
        FROM audit_events WHERE type != 'PreToolUse' AND INSTR(facts, '{DENIAL}')) AS denied""",
    {},
)

_WHERE = ("project", "host", "user", "assistant")
_WHO = ("session_id", *_WHERE)
TOOLS = Rollup("tools", (CALLS,), DAY, ("tool_name", "targets", *_WHERE))
OLDER_TARGETS = Rollup("older targets", (CALLS,), DAY, ("targets", *_WHO))  # see `older_targets`
# Those that the server makes alone. A report takes the first that fits.
ROLLUPS = (
    TOOLS,
    Rollup("sessions", (CALLS, BEGINNINGS, HINDRANCES), QUARTER_HOUR, (*_WHO, "rule")),
    Rollup("daily usage", (USAGE,), DAY, (*_WHO, *PRICED_BY)),
    Rollup("usage", (USAGE,), QUARTER_HOUR, (*_WHO, *PRICED_BY)),
    Rollup("edits", (EDITS,), DAY, ("path", *_WHO)),
    Rollup("denials", (DENIALS,), QUARTER_HOUR, ()),
)
TABLES = tuple(dict.fromkeys(rollup.table for rollup in ROLLUPS))
EDITION = f"{crc32(repr((BLOCK, ROLLUPS)).encode()):08x}"
