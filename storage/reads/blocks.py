"""How often each rule has denied a call or held a Stop."""

from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from storage.clock import timestamp
from storage.filters import ANY_ROW, Condition, Filters
from storage.format1 import assistant_of, moment_of
from storage.reader import Reader, Row, Source

_CALLS = "SELECT rule, COUNT(*) AS blocks FROM calls WHERE status = 'blocked' AND {} GROUP BY 1"
# A Stop has no row of its own, and the server has no table of verdicts: so these are read from their events.
_RECORDED_STOPS = """SELECT time_us, type, facts FROM events
    WHERE seq IN (SELECT seq FROM verdicts WHERE decision = 'deny' AND moment = 'stop')"""
_SHIPPED_STOPS = """SELECT time_us, type, facts FROM audit_events
    WHERE type NOT IN ('PreToolUse', 'PostToolUse') AND INSTR(facts, '"deny"') AND ({})"""


def blocks(source: Source, filters: Filters) -> list[Row]:
    """Rows of `rule` and `blocks`, the most first."""
    where, parameters = filters.where()
    return tallied(source.rows(_CALLS.format(where), parameters), held_stops(source, filters))


def tallied(denials: Iterable[Row], stops: Iterable[Row]) -> list[Row]:
    counts = Counter(verdict["rule"] for stop in stops for verdict in stop["verdicts"])
    for row in denials:
        counts[row["rule"]] += row["blocks"]
    return [{"rule": rule, "blocks": counts[rule]} for rule in sorted(+counts, key=lambda it: (-counts[it], it or ""))]


def held_stops(source: Source, filters: Filters, shipped_in: Condition = ANY_ROW) -> Iterator[Row]:
    """The facts of each, with its `timestamp` and only the verdicts that held it."""
    _, wanted = replace(filters, sessions=None).where()
    since, until = wanted.pop("since", ""), wanted.pop("until", "9999")
    for stop in source.rows(_RECORDED_STOPS if isinstance(source, Reader) else _SHIPPED_STOPS.format(shipped_in[0])):
        facts, time = msgspec.json.decode(stop["facts"]), timestamp(stop["time_us"])
        facts["assistant"] = assistant_of(facts)
        if moment_of(stop["type"], facts) == "stop" and since <= time < until and wanted.items() <= facts.items():
            enforced = (verdict for verdict in facts.get("verdicts", ()) if not verdict.get("observed"))
            if holding := {verdict["rule"]: verdict for verdict in enforced if verdict["decision"] == "deny"}:
                yield facts | {"timestamp": time, "verdicts": list(holding.values())}
