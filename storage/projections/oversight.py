"""`oversight`: the latest event about the hooks, the policy, the alerts, the rules and each project's rules."""

from sqlite3 import Connection

from storage.projections.projection import Entry, Projection

SCHEMA = ("CREATE TABLE oversight (subject TEXT PRIMARY KEY, seq INTEGER NOT NULL, edition TEXT) WITHOUT ROWID",)

_LATEST = "REPLACE INTO oversight VALUES (?, ?, ?)"


def fold(db: Connection, entry: Entry) -> None:
    if not (fact := entry.facts.get("oversight")):
        return
    if "hooks" in fact:
        db.execute(_LATEST, ("hooks", entry.seq, None))
    if "policy" in fact:
        db.execute(_LATEST, ("policy", entry.seq, None))
    if "is_stuck" in fact:
        db.execute(_LATEST, ("delivery", entry.seq, None))
    if rules := fact.get("rules"):
        db.execute(_LATEST, (rules["project"] or "rules", entry.seq, rules["edition"]))


PROJECTION = Projection(1, SCHEMA, fold)
