"""How often each rule has denied a call or held a Stop."""

from collections import Counter
from collections.abc import Iterator

import orjson

from storage.clock import timestamp
from storage.filters import Filters
from storage.format1 import moment_of
from storage.reader import Reader, Row, Source

_CALLS = "SELECT rule, COUNT(*) AS blocks FROM calls WHERE status = 'blocked' AND {} GROUP BY 1"
# A Stop has no row of its own, and the server has no table of verdicts: so these are read from their events.
_RECORDED_STOPS = """SELECT time_us, type, facts FROM events
    WHERE seq IN (SELECT seq FROM verdicts WHERE decision = 'deny' AND moment = 'stop')"""
_SHIPPED_STOPS = """SELECT time_us, type, facts FROM audit_events WHERE INSTR(facts, '"deny"')"""


def blocks(source: Source, filters: Filters) -> list[Row]:
    """Rows of `rule` and `blocks`, the most first."""
    where, parameters = filters.where()
    counts = Counter({row["rule"]: row["blocks"] for row in source.rows(_CALLS.format(where), parameters)})
    counts.update(_holding_rules(source, filters))
    return [{"rule": rule, "blocks": counts[rule]} for rule in sorted(counts, key=lambda it: (-counts[it], it or ""))]


def _holding_rules(source: Source, filters: Filters) -> Iterator[str]:
    _, wanted = filters.where()
    since, until = wanted.pop("since", ""), wanted.pop("until", "9999")
    for stop in source.rows(_RECORDED_STOPS if isinstance(source, Reader) else _SHIPPED_STOPS):
        facts = orjson.loads(stop["facts"])
        is_stop = moment_of(stop["type"], facts) == "stop"
        if is_stop and since <= timestamp(stop["time_us"]) < until and wanted.items() <= facts.items():
            enforced = (verdict for verdict in facts.get("verdicts", ()) if not verdict.get("observed"))
            yield from {verdict["rule"] for verdict in enforced if verdict["decision"] == "deny"}
