"""The index of the calls that requirements need: for each key the time of the latest, up to the need's cursor."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from storage.call_facts import HAVE_RUN
from storage.event import ERASURE
from storage.reader import Reader


class Ended(NamedTuple):
    place: str  # the session or project; empty for all
    timestamp: str
    status: str
    assistant: str
    tool: str
    cwd: str | None
    response_digest: str | None
    origin_seq: int
    origin_item: int
    request: bytes | None


class Search(NamedTuple):
    scope: str
    place: str | None  # None: any
    since: str
    tools: str  # a text with the name of every tool of Claude Code's that may count; empty for any
    only_commands: bool


_PLACES = {"all": "''", "project": "COALESCE(project, '')", "session": "COALESCE(session_id, '')"}
_ENDED = """SELECT {place}, timestamp, status, assistant, tool_name, cwd, response_digest,
        origin_seq, origin_item, data
    FROM calls LEFT JOIN contents ON digest = request_digest
    WHERE {span} AND status IN {have_run} AND timestamp >= :since
    AND {place} = COALESCE(:place, {place})
    AND tool_name IS NOT NULL AND (:tools = '' OR instr(:tools, tool_name) OR assistant != 'claude')
    AND (kind = 'run' OR NOT :only_commands)"""
_SPANS = (
    "origin_seq > :after AND origin_seq <= :until AND changed_seq = origin_seq",
    "changed_seq > :after AND changed_seq <= :until AND changed_seq > origin_seq",
)
_ADD = """INSERT INTO evidence VALUES (?, ?, ?)
    ON CONFLICT (need, key) DO UPDATE SET timestamp = MAX(timestamp, excluded.timestamp)"""


def ended(reader: Reader, search: Search, after: int, until: int) -> Iterator[Ended]:
    """The calls that one of these events ended."""
    parts = (_ENDED.format(place=_PLACES[search.scope], span=span, have_run=HAVE_RUN) for span in _SPANS)
    sql = " UNION ALL ".join(parts)
    return map(Ended._make, reader.tuples(sql, search._asdict() | {"after": after, "until": until}))


def ids_in_input(reader: Reader, call: Ended) -> Any:
    """All that is left of an input that was erased."""
    sql = "SELECT json_extract(facts, '$.calls[' || ? || '].ids') FROM events WHERE seq = ?"
    return msgspec.json.decode(reader.value(sql, (call.origin_item, call.origin_seq)) or "{}")


def cursor(reader: Reader, need: str) -> int:
    return int(reader.value("SELECT seq FROM evidence_cursors WHERE need = ?", (need,)) or 0)


def has_any(reader: Reader, need: str) -> bool:
    return bool(reader.value("SELECT 1 FROM evidence WHERE need = ?", (need,)))


def latest(reader: Reader, need: str, key: str, since: str) -> str:
    """Its timestamp; empty if there is none."""
    sql = "SELECT timestamp FROM evidence WHERE need = ? AND key = ? AND timestamp >= ?"
    return str(reader.value(sql, (need, key, since)) or "")


def add(reader: Reader, need: str, times: Mapping[str, str], span: range, read_at: int) -> None:
    """Inside a transaction. Nothing is added if another process was first, or an erasure followed `read_at`."""
    is_stale = reader.value("SELECT 1 FROM events WHERE seq > ? AND type = ?", (read_at, ERASURE))
    if not is_stale and cursor(reader, need) == span.start:
        reader.db.executemany(_ADD, [(need, key, time) for key, time in times.items()])
        reader.db.execute("REPLACE INTO evidence_cursors VALUES (?, ?)", (need, span.stop))


def keep_only(reader: Reader, needs: list[str]) -> None:
    for table in ("evidence", "evidence_cursors"):
        reader.db.execute(f"DELETE FROM {table} WHERE need NOT IN ({', '.join('?' * len(needs))})", needs)
