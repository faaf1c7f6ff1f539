"""The named reads of the journal or the server, for every front end."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

import msgspec
from msgspec.structs import replace

from storage.errors import Failure
from storage.filters import ANY_ROW, Condition, Filters, both, either, with_ids
from storage.reader import Reader, Row, Source
from storage.reads import sessions, shortcuts, spoken, targets, touched
from storage.reads.blocks import blocks, held_stops
from storage.reads.listing import Follower, Position, by_ids, in_order
from storage.reads.sums import row_by_row, sums
from storage.reads.targets import OlderCommands

VERSION_COLUMNS = """id file_path content_hash version file_size changed_at reason host session_id tool_use_id
    file_mode""".split()

WAIT_MS = "CASE WHEN status = 'rejected' THEN duration_ms WHEN duration_ms > tool_ms THEN duration_ms - tool_ms END"

_PERMISSIONS = f"""SELECT COUNT(*) AS requests, COALESCE(SUM({WAIT_MS}), 0) AS wait_ms
    FROM calls WHERE needed_permission = 1 AND {{where}}"""
_IMPORTED_EDITS = """SELECT edited_path AS path, COUNT(*) AS edits FROM calls
    WHERE edited_path IS NOT NULL AND status = 'completed' AND {where} GROUP BY 1"""
_RECORDED_EDITS = """SELECT file_path AS path, COUNT(*) AS edits FROM file_changes
    WHERE changed AND COALESCE(after_digest, before_digest) IS NOT NULL
    AND EXISTS (SELECT 1 FROM calls WHERE calls.id = call_id AND edited_path IS NULL AND {where}) GROUP BY 1"""
_SHIPPED_EDITS = """SELECT file_path AS path, COUNT(DISTINCT tool_use_id) AS edits FROM file_backup_history
    WHERE tool_use_id IN (SELECT tool_use_id FROM calls WHERE edited_path IS NULL AND {where}) GROUP BY 1"""
_FIRST_TIMES = "SELECT MIN(timestamp) AS earliest FROM calls UNION ALL SELECT MIN(timestamp) FROM token_usage"
_VERSIONS = f"SELECT {', '.join(VERSION_COLUMNS)} FROM file_backup_history WHERE file_path = :path ORDER BY version"
_VERSIONS_OF_CALL = """SELECT file_path AS path, version AS to_version, reason AS note FROM file_backup_history
    WHERE session_id = :session_id AND tool_use_id = :tool_use_id AND host = :host ORDER BY 1, 2"""


class History:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.journal = source if isinstance(source, Reader) else None  # for the reads that no server can answer

    def in_order(self, where: Condition, batch: int, *, oldest_first: bool = False) -> Iterator[Row]:
        """All that match. `batch` is how many will probably be read."""
        return in_order(self._source, where, batch, oldest_first=oldest_first)

    def shortcut(self, filters: Filters) -> Condition:
        """For `in_order`, beside their own condition."""
        return shortcuts.for_filters(self.journal, filters) if self.journal else ANY_ROW

    def by_ids(self, ids: list[int], where: Condition = ANY_ROW) -> Iterator[Row]:
        return by_ids(self._source, ids, where)

    def ids(self, where: Condition) -> set[int]:
        return {row["id"] for row in self._source.rows(f"SELECT id FROM calls WHERE {where[0]}", where[1])}

    def count(self, where: Condition) -> int:
        return int(next(self._source.rows(f"SELECT COUNT(*) AS n FROM calls WHERE {where[0]}", where[1]))["n"])

    def count_up_to(self, most: int, where: Condition) -> int:
        return len(list(self._source.rows(f"SELECT id FROM calls WHERE {where[0]} LIMIT {most:d}", where[1])))

    def follower(self) -> Follower:
        return Follower(self._source)

    def edition(self) -> str:
        """It changes with every event."""
        sql = "SELECT seq FROM fold" if self.journal else "SELECT SUM(seq) AS seq FROM audit_streams"
        return str(next(self._source.rows(sql))["seq"])

    def row(self, id: int) -> Row | None:
        return next(by_ids(self._source, [id]), None)

    def required_row(self, id: int) -> Row:
        if row := self.row(id):
            return row
        raise Failure(f"there is no prompt or call {id}; `audit log` shows the ids")

    def verdicts(self, id: int) -> list[Row]:
        """What the rules said about a row. An erased verdict has no reason."""
        events = self._source.events_of_call(id)
        return [verdict for event in events for verdict in spoken.said(self._source, msgspec.json.decode(event.facts))]

    def with_verdicts(self, rows: list[Row]) -> list[Row]:
        judged = spoken.among_rows(self._source, [row["id"] for row in rows])
        return [row | {"verdicts": self.verdicts(row["id"]) if row["id"] in judged else []} for row in rows]

    def judged_calls(self) -> Condition:
        """Those on which a rule spoke. Of an old script's, only the status tells."""
        return both(("tool_name IS NOT NULL", {}), either(self.spoken_on(), ("status = 'blocked'", {})))

    def spoken_on(self, rule: str | None = None, decision: str | None = None) -> Condition:
        return spoken.condition(self._source, rule, decision)

    def held_stops(self, filters: Filters) -> list[Row]:
        """Rows of `timestamp`, `session_id` and `verdicts`."""
        return [
            {
                "timestamp": stop["timestamp"],
                "session_id": stop.get("session"),
                "verdicts": list(spoken.said(self._source, stop)),
            }
            for stop in self._held_stops(filters)
        ]

    def targets(self, id: int) -> list[str] | None:
        """None where they are not recorded."""
        (row,) = self._source.rows("SELECT targets FROM calls WHERE id = :id", {"id": id})
        return None if row["targets"] is None else row["targets"].split()

    def reaching(self, pattern: str) -> Condition:
        return targets.reaching(self._source, pattern, targets.recorded(self._source))

    def perhaps_reaching(self, pattern: str) -> Condition | None:
        """The candidates among the commands whose targets are not recorded."""
        unrecorded = targets.unrecorded(self._source)
        return unrecorded and both(unrecorded, targets.may_name(self._source, pattern))

    def tools_and_projects(self) -> list[Row]:
        """Rows of `tool_name` and `project`."""
        table = "tool_sums" if self.journal else "calls"
        return list(self._source.rows(f"SELECT DISTINCT tool_name, project FROM {table}"))

    def older_commands(self, filters: Filters) -> OlderCommands:
        unrecorded = targets.unrecorded(self._source, filters.where())
        return OlderCommands([], [both(filters.where(), unrecorded)] if unrecorded else [])

    def using_model(self, model: str) -> Condition:
        """The rows of the sessions that have used it."""
        table = "usage_sums" if self.journal else "token_usage"
        return f"session_id IN (SELECT session_id FROM {table} WHERE model = :model)", {"model": model}

    def with_full_session(self, filters: Filters) -> Filters:
        """A user may give the start of an id."""
        return replace(filters, session=sessions.full_id(self._source, filters.session)) if filters.session else filters

    def sessions(self, filters: Filters) -> list[Row]:
        return sessions.last_active(self._source, filters)

    def expect_beginnings(self) -> None:
        """A server can look for them meanwhile."""

    def beginnings(self, ids: Sequence[str]) -> dict[str, tuple[Row, Row]]:
        return sessions.beginnings(self._source, ids)

    def unfinished(self, ids: Sequence[str]) -> set[str]:
        return sessions.unfinished(self._source, ids)

    def changed_files(self, ids: Sequence[str]) -> Counter[str]:
        return sessions.changed_files(self._source, ids)

    def prompts(self, session: str) -> list[Position]:
        return sessions.prompts(self._source, session)

    def prompt_of(self, call: Row) -> Row | None:
        return sessions.prompt_of(self._source, call)

    def prompt_before(self, session: str | None, place: Position) -> Row | None:
        return sessions.prompt_before(self._source, session, place)

    def calls_of(self, prompt: Row) -> Condition:
        return sessions.calls_of(self._source, prompt)

    def files_of(self, calls: list[Row]) -> list[Row]:
        return touched.by_calls(self._source, calls)

    def saved_files(self, part: str, skip: int, most: int) -> list[Row]:
        return touched.saved_files(self._source, part, skip, most)

    def first_day(self) -> date | None:
        times = (row["earliest"] for row in self._source.rows(_FIRST_TIMES))
        return min((date.fromisoformat(time[:10]) for time in times if time), default=None)

    def sums(self, table: str, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None) -> Iterator[Row]:
        return sums(self._source, table, keys, filters, cuts)

    def sums_of_each(self, ids: list[int]) -> Iterator[Row]:
        """As `sums` of `calls`, by `id`."""
        return row_by_row(self._source, "calls", ["id"], with_ids(ids), None)

    def blocks(self, filters: Filters) -> list[Row]:
        return blocks(self._source, filters)

    def permissions(self, filters: Filters) -> Row:
        """`requests` and `wait_ms`."""
        return self._rows(_PERMISSIONS, filters)[0]

    def edits_by_path(self, filters: Filters) -> Counter[str]:
        edits: Counter[str] = Counter()
        for sql in (_IMPORTED_EDITS, _RECORDED_EDITS if self.journal else _SHIPPED_EDITS):
            edits.update({row["path"]: row["edits"] for row in self._rows(sql, filters)})
        return edits

    def versions(self, path: str) -> list[Row]:
        rows = self._source.rows(_VERSIONS, {"path": path})
        return [row for row in rows if row["file_path"] == path]  # MySQL ignores trailing spaces

    def versions_of_call(self, row: Row) -> list[Row]:
        """Rows of `path`, `to_version` and `note`."""
        return list(self._source.rows(_VERSIONS_OF_CALL, row))

    def shipped_content(self, version_id: int) -> bytes:
        """Of a version on the server; empty where it lacks it."""
        (row,) = self._source.rows("SELECT file_content FROM file_backup_history WHERE id = :id", {"id": version_id})
        data = row["file_content"] or b""
        return data.encode() if isinstance(data, str) else bytes(data)

    def _held_stops(self, filters: Filters) -> Iterator[Row]:
        return held_stops(self._source, filters)

    def _rows(self, sql: str, filters: Filters) -> list[Row]:
        where, parameters = filters.where()
        return list(self._source.rows(sql.format(where=where), parameters))
