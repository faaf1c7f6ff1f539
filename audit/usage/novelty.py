"""Which of a transcript's prompts and calls the journal lacks. They are known by their ids, never by their times."""

from collections.abc import Iterator
from typing import NamedTuple

from audit.claude.transcript_calls import CALL, PROMPT, SETTLED_AFTER_US, call_of, imported
from audit.usage.pieces import Harvest
from storage.clock import now_us, timestamp
from storage.event import NewEvent
from storage.journal import GROUP_EVENTS
from storage.projections.calls import CallFact
from storage.reader import Reader

_UUID_CHARS = 36  # an id of this length is unique beyond its session, so it also finds the original of a fork's copy


class _Row(NamedTuple):
    session: str
    uuid: str | None
    awaits_answer: bool


_ROW = """SELECT session_id, uuid, source = 'import' AND status IN ('pending', 'abandoned')
    AND EXISTS (SELECT 1 FROM contents WHERE digest = request_digest) FROM calls WHERE """
_BY_ID = _ROW + "tool_use_id = ?"
_BY_UUID = _ROW + "uuid = ?"
_LAST_PROMPT = _ROW + "session_id = ? AND tool_name IS NULL AND timestamp <= ? ORDER BY timestamp DESC, id DESC LIMIT 1"
_HOOKED = "SELECT 1 FROM calls WHERE tool_name IS NULL AND source = 'hook' AND "
_HOOKED_BY_ID = _HOOKED + "prompt_id = ? AND (+session_id = ? OR ?)"
# For clients that give prompts no id. Of an erased prompt only the length is left.
_HOOKED_BY_TEXT = (
    _HOOKED
    + """session_id = ? AND (+prompt_id IS NULL OR ? IS NULL) AND request_chars = ?
    AND NOT EXISTS (SELECT 1 FROM contents WHERE digest = request_digest AND data != ?)"""
)


def novel(reader: Reader, harvest: Harvest) -> Iterator[list[NewEvent]]:
    """Each group must be in the journal's tables before the next is asked for."""
    recorded_prompts: list[str] = []
    for group in _independent(harvest.calls):
        yield [news for event in group if (news := _news(reader, event, recorded_prompts))]
    if recorded_prompts:
        harvest.readings[-1].facts["reading"]["recorded_prompts"] = recorded_prompts
    yield from ([reading] for reading in harvest.readings)


def _independent(events: list[NewEvent]) -> Iterator[list[NewEvent]]:
    """A harvest has each tool call once. A prompt may repeat or answer one before it, so it opens a group."""
    group: list[NewEvent] = []
    for event in events:
        if group and (event.type == PROMPT or len(group) == GROUP_EVENTS):
            yield group
            group = []
        group.append(event)
    if group:
        yield group


def _news(reader: Reader, event: NewEvent, recorded_prompts: list[str]) -> NewEvent | None:
    call = call_of(event)
    if row := _known(reader, event, call):
        return _answer(event, call, row) if row.awaits_answer and "response" in call else None
    if call["stage"] == "answer":
        return None
    if event.type == PROMPT:
        if reader.first("SELECT 1 FROM recorded_prompts WHERE uuid = ?", (call["uuid"],)):
            return None
        if _was_hooked(reader, event, call):
            recorded_prompts.append(call["uuid"])
            return None
    return event


def given_up(reader: Reader) -> list[NewEvent]:
    """For what an earlier import found running, and has had no answer since."""
    sql = """SELECT session_id, tool_use_id, uuid FROM calls INDEXED BY calls_left_open
        WHERE source = 'import' AND status = 'pending' AND timestamp < ?"""
    now, events = now_us(), []
    for session, id, uuid in reader.tuples(sql, (timestamp(now - SETTLED_AFTER_US),)):
        call = CallFact(stage="answer", status="abandoned")
        call.update({"id": id} if id else {"uuid": uuid})
        events.append(imported(CALL if id else PROMPT, session, now, call))
    return events


def _known(reader: Reader, event: NewEvent, call: CallFact) -> _Row | None:
    if "id" in call:
        row = reader.first(_BY_ID, (call["id"],))
    elif "uuid" in call:
        row = reader.first(_BY_UUID, (call["uuid"],))
    else:
        row = reader.first(_LAST_PROMPT, (event.facts["session"], timestamp(event.time_us)))
    return _Row(*row) if row else None


def _answer(event: NewEvent, call: CallFact, row: _Row) -> NewEvent:
    """Only the answer, for the row that has the request."""
    answer = CallFact(stage="answer", status=call["status"], response=call["response"])
    answer.update({"uuid": row.uuid} if row.uuid else {"id": call["id"]})
    late = imported(event.type, row.session, call.get("answered_us", event.time_us), answer)
    late.contents = [content for content in event.contents if content.digest == call["response"]["digest"]]
    return late


def _was_hooked(reader: Reader, event: NewEvent, call: CallFact) -> bool:
    session, id = event.facts["session"], event.facts.get("prompt_id")
    return bool(
        reader.first(_HOOKED_BY_ID, (id, session, len(id or "") >= _UUID_CHARS))
        or reader.first(_HOOKED_BY_TEXT, (session, id, call["request"]["chars"], event.contents[0].data))
    )
