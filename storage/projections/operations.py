"""`operations`: the hand-over scripts, undos and restores that a person ran. None is a row of `protokoll`."""

from sqlite3 import Connection

from storage.clock import timestamp
from storage.file_state import OPERATION
from storage.projections.projection import Entry, Projection, insert_row

SCHEMA = (
    """CREATE TABLE operations (
        id TEXT PRIMARY KEY, timestamp TEXT NOT NULL, kind TEXT NOT NULL, host TEXT, user TEXT, targets TEXT NOT NULL,
        script TEXT, sha256 TEXT, exit_code INTEGER)""",
)

_OF_FILES = """INSERT INTO operations (id, timestamp, kind, host, user, targets) VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET targets = excluded.targets"""


def fold(db: Connection, entry: Entry) -> None:
    if entry.type == OPERATION and "operation" in entry.facts.get("files", ()):
        _fold_files(db, entry)
    elif "exit_code" in entry.facts.get("handover", ()):
        _fold_run(db, entry)


def _fold_files(db: Connection, entry: Entry) -> None:
    """An undo or a restore has several events."""
    facts, id = entry.facts, entry.facts["files"]["operation"]
    states = (*facts["files"].get("before", ()), *facts["files"].get("after", ()))
    hops = (hop for state in states for hop in state.get("place", ()) if hop["kind"] != "sudo")
    (known,) = db.execute("SELECT targets FROM operations WHERE id = ?", (id,)).fetchone() or ("",)
    targets = " ".join(dict.fromkeys([*known.split(), *(hop["target"].lower() for hop in hops)]))
    row = id, timestamp(entry.time_us), id.partition("-")[0], facts.get("host"), facts.get("user"), targets
    db.execute(_OF_FILES, row)


def _fold_run(db: Connection, entry: Entry) -> None:
    run = entry.facts["handover"]
    row = {
        "id": f"handover-{entry.seq}",
        "timestamp": timestamp(entry.time_us),
        "kind": "handover",
        "host": entry.facts.get("host"),
        "user": run.get("by"),
        "targets": " ".join(run.get("targets", ())),
        "script": run["path"],
        "sha256": run["sha256"],
        "exit_code": run["exit_code"],
    }
    insert_row(db, "operations", row)


PROJECTION = Projection(1, SCHEMA, fold)
