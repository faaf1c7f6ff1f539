"""What the rules have said, and what became of the scripts that they had handed over."""

from typing import NamedTuple

from storage.reader import Reader, Row


class Said(NamedTuple):
    decision: str
    rule: str
    observed: bool


def hits(reader: Reader) -> dict[str, int]:
    return dict(reader.tuples("SELECT rule, COUNT(*) FROM verdicts GROUP BY rule"))


def before_calls(reader: Reader, ids: range) -> dict[int, list[Said]]:
    """By the call's id, strictest first."""
    sql = """SELECT call_id, decision, rule, observed FROM verdicts
        WHERE call_id >= ? AND call_id < ? AND moment = 'before' ORDER BY call_id, id"""
    said: dict[int, list[Said]] = {}
    for id, *columns in reader.tuples(sql, (ids.start, ids.stop)):
        said.setdefault(id, []).append(Said(*columns))
    return said


def was_said(reader: Reader, session: str | None, rule: str, observed: bool) -> bool:
    sql = "SELECT 1 FROM verdicts WHERE session_id IS ? AND rule = ? AND observed = ? LIMIT 1"
    return bool(reader.value(sql, (session, rule, observed)))


def has_warned(reader: Reader, session: str | None, rule: str, topic: str, since: str) -> bool:
    sql = """SELECT 1 FROM verdicts JOIN contents ON digest = reason_digest
        WHERE session_id IS ? AND rule = ? AND decision = 'warn' AND timestamp >= ? AND INSTR(CAST(data AS TEXT), ?)"""
    return bool(reader.value(sql, (session, rule, since, topic)))


def handovers(reader: Reader) -> dict[str, Row]:
    """By the script's path."""
    return {row.pop("path"): row for row in reader.rows("SELECT * FROM handovers")}
