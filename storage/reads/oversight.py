"""How the journal was last known to be guarded, and what there is to tell of."""

from collections.abc import Iterator
from typing import NamedTuple

from storage.event import Event
from storage.oversight_facts import TYPES, Hooks, Oversight, oversight_of
from storage.reader import Reader

_REMARKABLE = f"""SELECT * FROM events WHERE seq > ? AND seq <= ?
    AND (type IN {TYPES} OR INSTR(facts, '"verdicts"')) ORDER BY seq"""
_PROMPTS_SOURCE = """SELECT source FROM calls AS prompts WHERE prompts.session_id = calls.session_id
    AND prompts.tool_name IS NULL AND prompts.timestamp <= calls.timestamp ORDER BY prompts.timestamp DESC LIMIT 1"""
_IMPORTED = f"""SELECT assistant, ({_PROMPTS_SOURCE}) IS 'hook', session_id, origin_seq, origin_item FROM calls
    WHERE origin_seq > ? AND source = 'import' AND tool_name IS NOT NULL AND status != 'pending' AND timestamp >= ?
    ORDER BY id"""


class ImportedCall(NamedTuple):
    assistant: str
    is_in_hooked_turn: bool  # a hook saw its prompt
    session: str
    seq: int
    item: int


def latest(reader: Reader, subject: str) -> Oversight:
    seq = reader.value("SELECT seq FROM oversight WHERE subject = ?", (subject,))
    event = reader.event(seq) if seq else None
    return oversight_of(event) if event else Oversight()


def hooks(reader: Reader) -> Hooks | None:
    return latest(reader, "hooks").hooks


def hooks_changed_us(reader: Reader) -> int:
    sql = "SELECT time_us FROM events WHERE seq = (SELECT seq FROM oversight WHERE subject = 'hooks')"
    return int(reader.value(sql) or 0)


def rule_editions(reader: Reader, project: str | None) -> dict[str, str]:
    """Under `rules`, and under the project's path."""
    return dict(reader.tuples("SELECT subject, edition FROM oversight WHERE subject IN ('rules', ?)", (project,)))


def imported_calls(reader: Reader, after: int, since: str) -> list[ImportedCall]:
    """One that is still running may yet reach its hook."""
    return list(map(ImportedCall._make, reader.tuples(_IMPORTED, (after, since))))


def remarkable(reader: Reader, after: int, until: int) -> Iterator[Event]:
    return map(Event._make, reader.tuples(_REMARKABLE, (after, until)))


def last_before(reader: Reader, time_us: int) -> int:
    """The seq after which the first event of that time or later comes."""
    first = reader.value("SELECT MIN(seq) FROM events WHERE time_us >= ?", (time_us,))
    return int(first - 1 if first else reader.head()[0])
