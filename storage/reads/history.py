"""The named reads of the journal or the server, for every front end."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import islice

import msgspec

from storage.errors import Failure
from storage.filters import ANY_ROW, Condition, Filters, both
from storage.reader import Reader, Row, Source
from storage.reads.blocks import blocks
from storage.reads.listing import Follower, by_ids, newest_first
from storage.reads.sums import sums

VERSION_COLUMNS = """id file_path content_hash version file_size changed_at reason host session_id tool_use_id
    file_mode""".split()

_PERMISSIONS = """SELECT COUNT(*) AS requests, COALESCE(SUM(CASE
    WHEN status = 'rejected' THEN duration_ms WHEN duration_ms > tool_ms THEN duration_ms - tool_ms END), 0) AS wait_ms
    FROM calls WHERE needed_permission = 1 AND {where}"""
_IMPORTED_EDITS = """SELECT edited_path AS path, COUNT(*) AS edits FROM calls
    WHERE edited_path IS NOT NULL AND status = 'completed' AND {where} GROUP BY 1"""
_RECORDED_EDITS = """SELECT file_path AS path, COUNT(*) AS edits FROM file_changes
    WHERE changed AND COALESCE(after_digest, before_digest) IS NOT NULL
    AND EXISTS (SELECT 1 FROM calls WHERE calls.id = call_id AND edited_path IS NULL AND {where}) GROUP BY 1"""
_SHIPPED_EDITS = """SELECT file_path AS path, COUNT(DISTINCT tool_use_id) AS edits FROM file_backup_history
    WHERE tool_use_id IN (SELECT tool_use_id FROM calls WHERE edited_path IS NULL AND {where}) GROUP BY 1"""
_SESSIONS = """SELECT session_id, COUNT(*) AS steps FROM calls WHERE session_id IS NOT NULL AND {where}
    GROUP BY 1 ORDER BY MAX(timestamp) DESC LIMIT :most"""
_FIRST_PROMPT = "SELECT * FROM protokoll WHERE {where} AND tool_name IS NULL ORDER BY timestamp, id LIMIT 1"
_FIRST_TIMES = "SELECT MIN(timestamp) AS earliest FROM calls UNION ALL SELECT MIN(timestamp) FROM token_usage"
_VERSIONS = f"SELECT {', '.join(VERSION_COLUMNS)} FROM file_backup_history WHERE file_path = :path ORDER BY version"
_VERSIONS_OF_CALL = """SELECT file_path AS path, version AS to_version, reason AS note FROM file_backup_history
    WHERE session_id = :session_id AND tool_use_id = :tool_use_id AND host = :host ORDER BY 1, 2"""


class History:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.journal = source if isinstance(source, Reader) else None  # for the reads that no server can answer

    def latest(
        self, filters: Filters, limit: int, *, where: Condition = ANY_ROW, keep: Callable[[Row], bool] | None = None
    ) -> list[Row]:
        """The last rows that match and are kept, oldest first."""
        newest = newest_first(self._source, both(filters.where(), where), limit * 4 if keep else limit)
        return list(islice(filter(keep, newest), limit))[::-1]

    def follower(self, filters: Filters, where: Condition = ANY_ROW) -> Follower:
        return Follower(self._source, both(filters.where(), where))

    def row(self, id: int) -> Row | None:
        return next(by_ids(self._source, [id]), None)

    def required_row(self, id: int) -> Row:
        if row := self.row(id):
            return row
        raise Failure(f"there is no prompt or call {id}; `audit log` shows the ids")

    def verdicts(self, id: int) -> list[Row]:
        """What the rules said about a row. An erased verdict has no reason."""
        verdicts = []
        for event in self._source.events_of_call(id):
            for verdict in msgspec.json.decode(event.facts).get("verdicts", ()):
                content = self._source.text(verdict["reason"]["digest"])
                said = msgspec.json.decode(content.plain()) if content else {}
                known = {name: verdict.get(name, False) for name in ("decision", "rule", "observed")}
                verdicts.append(known | {"reason": said.get("reason"), "rewritten_input": said.get("tool_input")})
        return verdicts

    def sessions(self, filters: Filters, most: int) -> list[Row]:
        """Rows of `session_id` and `steps`. The one that was last active comes first."""
        return self._rows(_SESSIONS, filters, most=most)

    def first_prompt(self, filters: Filters) -> Row | None:
        return next(iter(self._rows(_FIRST_PROMPT, filters)), None)

    def first_day(self) -> date | None:
        times = (row["earliest"] for row in self._source.rows(_FIRST_TIMES))
        return min((date.fromisoformat(time[:10]) for time in times if time), default=None)

    def sums(self, table: str, keys: Sequence[str], filters: Filters, cuts: Sequence[str] | None) -> Iterator[Row]:
        return sums(self._source, table, keys, filters, cuts)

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

    def _rows(self, sql: str, filters: Filters, **more: object) -> list[Row]:
        where, parameters = filters.where()
        return list(self._source.rows(sql.format(where=where), parameters | more))
