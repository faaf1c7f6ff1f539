"""`verdicts`: everything that a rule has said."""

from sqlite3 import Connection
from typing import NotRequired, TypedDict

from storage.clock import timestamp
from storage.event import Part
from storage.format1 import moment_of
from storage.projections.calls import call_id
from storage.projections.projection import Entry, Projection, insert_row


class VerdictFact(TypedDict):
    """An item of the fact `verdicts`, strictest first."""

    decision: str
    rule: str
    reason: Part  # `reason` and `rule`, and for a rewrite the new `tool_input`
    observed: NotRequired[bool]  # recorded, but not acted on


SCHEMA = (
    """CREATE TABLE verdicts (
        id INTEGER PRIMARY KEY, seq INTEGER NOT NULL, timestamp TEXT NOT NULL, event TEXT NOT NULL, session_id TEXT,
        call_id INTEGER, rule TEXT NOT NULL, decision TEXT NOT NULL, observed INTEGER NOT NULL, reason_digest TEXT,
        moment TEXT NOT NULL)""",
    "CREATE INDEX verdicts_by_session ON verdicts (session_id, rule)",
    "CREATE INDEX verdicts_by_call ON verdicts (call_id)",
)


def fold(db: Connection, entry: Entry) -> None:
    verdict: VerdictFact
    for verdict in entry.facts.get("verdicts", ()):
        row = {
            "seq": entry.seq,
            "timestamp": timestamp(entry.time_us),
            "event": entry.type,
            "moment": moment_of(entry.type, entry.facts),
            "session_id": entry.facts.get("session"),
            "call_id": call_id(db, entry, or_prompt="turn" in entry.facts),
            "rule": verdict["rule"],
            "decision": verdict["decision"],
            "observed": verdict.get("observed", False),
            "reason_digest": verdict["reason"]["digest"],
        }
        insert_row(db, "verdicts", row)


PROJECTION = Projection(2, SCHEMA, fold)
