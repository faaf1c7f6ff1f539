"""The rows on which a rule has spoken. The server has no table of verdicts, so there they are found in the events."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from storage.filters import Condition, among, with_ids
from storage.reader import Reader, Row, Source

_EVENTS = """SELECT stream_id, seq, facts FROM audit_events WHERE INSTR(facts, '"verdicts"')"""
_TRAILS = "SELECT id, stream_id, event_seqs, rule FROM calls WHERE event_seqs IS NOT NULL AND {}"


def said(source: Source, facts: Row) -> Iterator[Row]:
    """The verdicts in an event's facts. An erased one has no reason."""
    for verdict in facts.get("verdicts", ()):
        content = source.text(verdict["reason"]["digest"])
        words = msgspec.json.decode(content.plain()) if content else {}
        known = {name: verdict.get(name, False) for name in ("decision", "rule", "observed")}
        yield known | {"reason": words.get("reason"), "rewritten_input": words.get("tool_input")}


def condition(source: Source, rule: str | None, decision: str | None) -> Condition:
    """With neither, any verdict will do."""
    wanted = {name: value for name, value in (("rule", rule), ("decision", decision)) if value}
    if isinstance(source, Reader):
        narrowing = "".join(f" AND {name} = :said_{name}" for name in wanted)
        parameters = {f"said_{name}": value for name, value in wanted.items()}
        return f"id IN (SELECT call_id FROM verdicts WHERE call_id IS NOT NULL{narrowing})", parameters
    events, sessions = set(), set()
    for event in source.rows(_EVENTS):
        facts = msgspec.json.decode(event["facts"])
        if any(wanted.items() <= verdict.items() for verdict in facts.get("verdicts", ())):
            events.add((event["stream_id"], event["seq"]))
            sessions.add(facts.get("session", ""))
    sql, parameters = among("session_id", sessions)
    rows = source.rows(_TRAILS.format(f"({sql} OR session_id IS NULL)"), parameters)
    return with_ids(row["id"] for row in rows if not events.isdisjoint(_trail(row)))


def among_rows(source: Source, ids: list[int]) -> set[int]:
    if isinstance(source, Reader):
        return {id for (id,) in source.tuples(f"SELECT call_id FROM verdicts WHERE {with_ids(ids, 'call_id')[0]}")}
    rows = list(source.rows(_TRAILS.format(with_ids(ids)[0])))
    seqs = defaultdict(list)
    for stream, seq in (event for row in rows for event in _trail(row)):
        seqs[stream].append(seq)
    events = {
        (stream, event["seq"])
        for stream in seqs
        for event in source.rows(f"{_EVENTS} AND stream_id = {stream:d} AND {with_ids(seqs[stream], 'seq')[0]}")
    }
    return {row["id"] for row in rows if row["rule"] or not events.isdisjoint(_trail(row))}


def _trail(row: Row) -> list[tuple[int, int]]:
    return [(row["stream_id"], int(seq)) for seq in row["event_seqs"].split(",")]
