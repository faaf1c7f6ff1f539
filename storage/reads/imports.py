"""What the journal has of the transcripts already."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from storage.reader import Reader
from storage.usage_facts import Extent

_UUID_CHARS = 36  # an id of this length is unique beyond its session, so it also finds the original of a fork's copy


class KnownRow(NamedTuple):
    session: str
    uuid: str | None
    awaits_answer: bool


class LeftOpen(NamedTuple):
    assistant: str
    session: str
    id: str | None
    uuid: str | None


class HookedCall(NamedTuple):
    id: str
    tool: str
    fingerprint: str
    was_rewritten: bool


class HookedPrompt(NamedTuple):
    id: str
    time_us: int


class ReadUpTo(NamedTuple):
    offset: int
    mark: int
    modified_us: int


_KNOWN_ROW = """session_id, uuid, source = 'import' AND status IN ('pending', 'abandoned')
    AND EXISTS (SELECT 1 FROM contents WHERE digest = request_digest)"""
_HOOKED = "FROM calls WHERE tool_name IS NULL AND source = 'hook'"
_HOOKED_BY_ID = f"SELECT 1 {_HOOKED} AND prompt_id = ? AND (+session_id = ? OR ?)"
# For clients that give prompts no id. Of an erased prompt only the length is left.
_HOOKED_BY_TEXT = f"""SELECT 'row ' || id AS ours, (SELECT time_us FROM events WHERE seq = origin_seq) {_HOOKED}
    AND session_id = ? AND (+prompt_id IS NULL OR ? IS NULL) AND request_chars = ?
    AND NOT EXISTS (SELECT 1 FROM recorded_prompts WHERE uuid = ours)
    AND NOT EXISTS (SELECT 1 FROM contents WHERE digest = request_digest AND data != ?) ORDER BY +id"""


def calls_by_id(reader: Reader, ids: list[str]) -> dict[str, KnownRow]:
    """Where sessions share an id, the first session's."""
    sql = f"""SELECT tool_use_id, {_KNOWN_ROW} FROM calls WHERE tool_use_id IN (SELECT value FROM json_each(?))
        ORDER BY tool_use_id DESC, session_id DESC"""
    return {id: KnownRow(*row) for id, *row in reader.tuples(sql, (msgspec.json.encode(ids).decode(),))}


def prompt_by_uuid(reader: Reader, uuid: str) -> KnownRow | None:
    return _row(reader, "uuid = ?", uuid)


def last_prompt(reader: Reader, session: str, until: str) -> KnownRow | None:
    condition = "session_id = ? AND tool_name IS NULL AND timestamp <= ? ORDER BY timestamp DESC, id DESC LIMIT 1"
    return _row(reader, condition, session, until)


def is_recorded(reader: Reader, uuid: str) -> bool:
    return bool(reader.first("SELECT 1 FROM recorded_prompts WHERE uuid = ?", (uuid,)))


def was_hooked(reader: Reader, session: str, prompt_id: str | None) -> bool:
    return bool(reader.first(_HOOKED_BY_ID, (prompt_id, session, len(prompt_id or "") >= _UUID_CHARS)))


def unpaired_hooked_prompts(
    reader: Reader, session: str, prompt_id: str | None, chars: int, request: bytes
) -> Iterator[HookedPrompt]:
    """Those with this text that no transcript's prompt stands for yet, the earliest first."""
    return map(HookedPrompt._make, reader.tuples(_HOOKED_BY_TEXT, (session, prompt_id, chars, request)))


def unpaired_hooked_calls(reader: Reader, session: str) -> Iterator[HookedCall]:
    """Of a client that tells hooks no ids: those that no transcript's call stands for yet, the latest first."""
    sql = """SELECT COALESCE(tool_use_id, 'row ' || id) AS ours, tool_name, fingerprint,
        id IN (SELECT call_id FROM verdicts WHERE session_id = ?1 AND decision = 'rewrite')
        FROM calls WHERE session_id = ?1 AND source = 'hook' AND fingerprint IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM recorded_prompts WHERE uuid = ours) ORDER BY id DESC"""
    return map(HookedCall._make, reader.tuples(sql, (session,)))


def has_response(reader: Reader, id: str) -> bool:
    return bool(reader.first("SELECT 1 FROM token_usage WHERE response_id = ?", (id,)))


def left_open(reader: Reader, before: str) -> Iterator[LeftOpen]:
    sql = """SELECT assistant, session_id, tool_use_id, uuid FROM calls INDEXED BY calls_left_open
        WHERE source = 'import' AND status = 'pending' AND timestamp < ?"""
    return map(LeftOpen._make, reader.tuples(sql, (before,)))


def positions(reader: Reader, files: list[str], extent: Extent) -> dict[str, list[ReadUpTo]]:
    """By file, the furthest first."""
    sql = """SELECT file, offset, mark, modified_us FROM json_each(?) CROSS JOIN transcripts ON file = value
        WHERE scope IN (?, 'all') ORDER BY offset DESC"""
    found: dict[str, list[ReadUpTo]] = {}
    for file, *position in reader.tuples(sql, (msgspec.json.encode(files).decode(), extent)):
        found.setdefault(file, []).append(ReadUpTo(*position))
    return found


def installed_us(reader: Reader) -> int:
    return int(reader.value("SELECT time_us FROM events WHERE seq = 1"))


def responses_after(reader: Reader, seq: int) -> int:
    return int(reader.value("SELECT COUNT(*) FROM token_usage WHERE origin_seq > ? AND kind = 'response'", (seq,)))


def models(reader: Reader) -> list[tuple[str, str]]:
    """Each with its speed."""
    return list(reader.tuples("SELECT DISTINCT model, speed FROM model_sums"))


def _row(reader: Reader, condition: str, *parameters: str) -> KnownRow | None:
    row = reader.first(f"SELECT {_KNOWN_ROW} FROM calls WHERE {condition}", parameters)
    return KnownRow(*row) if row else None
