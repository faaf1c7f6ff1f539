"""`handovers`: for each hand-over script, when it was written and how its latest run ended."""

from sqlite3 import Connection
from typing import NotRequired, TypedDict

from storage.clock import timestamp
from storage.projections.projection import Entry, Projection


class HandoverFact(TypedDict):
    """The fact `handover`: a script was written or, with an exit code, run."""

    path: str
    sha256: str
    exit_code: NotRequired[int]
    by: NotRequired[str]
    targets: NotRequired[list[str]]  # that the script names, whether or not it got that far


SCHEMA = (
    """CREATE TABLE handovers (
        path TEXT PRIMARY KEY, created TEXT, ran TEXT, ran_by TEXT, exit_code INTEGER, ran_sha256 TEXT)""",
)

_RAN = """INSERT INTO handovers (path, ran, ran_by, exit_code, ran_sha256)
    VALUES (:path, :time, :by, :exit_code, :sha256)
    ON CONFLICT (path) DO UPDATE SET ran = :time, ran_by = :by, exit_code = :exit_code, ran_sha256 = :sha256"""
_CREATED = "REPLACE INTO handovers (path, created) VALUES (:path, :time)"


def fold(db: Connection, entry: Entry) -> None:
    if fact := entry.facts.get("handover"):
        db.execute(_RAN if "exit_code" in fact else _CREATED, {**fact, "time": timestamp(entry.time_us)})


PROJECTION = Projection(2, SCHEMA, fold)
