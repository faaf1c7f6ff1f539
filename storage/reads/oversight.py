"""How the journal was last known to be guarded, and what there is to tell of."""

from collections.abc import Iterator

from storage.event import Event
from storage.oversight_facts import HOOKS, MISSED, RULES, Hooks, oversight_of
from storage.reader import Reader

_REMARKABLE = """SELECT * FROM events WHERE seq > ? AND seq <= ?
    AND (type IN (?, ?, ?) OR INSTR(facts, '"verdicts"')) ORDER BY seq"""
_PROMPTS_SOURCE = """SELECT source FROM calls AS prompts WHERE prompts.session_id = calls.session_id
    AND prompts.tool_name IS NULL AND prompts.timestamp <= calls.timestamp ORDER BY prompts.timestamp DESC LIMIT 1"""
_IMPORTED = f"""SELECT assistant, ({_PROMPTS_SOURCE}) IS 'hook', COUNT(*) FROM calls
    WHERE origin_seq > ? AND source = 'import' AND tool_name IS NOT NULL AND status != 'pending' AND timestamp >= ?
    GROUP BY 1, 2"""


def hooks(reader: Reader) -> Hooks | None:
    seq = reader.value("SELECT seq FROM oversight WHERE subject = 'hooks'")
    event = reader.event(seq) if seq else None
    return oversight_of(event).hooks if event else None


def hooks_changed_us(reader: Reader) -> int:
    sql = "SELECT time_us FROM events WHERE seq = (SELECT seq FROM oversight WHERE subject = 'hooks')"
    return int(reader.value(sql) or 0)


def rule_editions(reader: Reader, project: str | None) -> dict[str, str]:
    """Under `rules`, and under the project's path."""
    return dict(reader.tuples("SELECT subject, edition FROM oversight WHERE subject IN ('rules', ?)", (project,)))


def imported_calls(reader: Reader, after: int, since: str) -> list[tuple[str, bool, int]]:
    """By assistant, and by whether a hook saw their prompt. One that is still running may yet reach its hook."""
    return list(reader.tuples(_IMPORTED, (after, since)))


def remarkable(reader: Reader, after: int, until: int) -> Iterator[Event]:
    return map(Event._make, reader.tuples(_REMARKABLE, (after, until, HOOKS, RULES, MISSED)))


def last_before(reader: Reader, time_us: int) -> int:
    """The seq after which the first event of that time or later comes."""
    first = reader.value("SELECT MIN(seq) FROM events WHERE time_us >= ?", (time_us,))
    return int(first - 1 if first else reader.head()[0])
