"""`token_usage`: one row per response of a model. `transcripts`: how far each file has been read."""

from sqlite3 import Connection
from typing import Any

import msgspec

from storage.clock import timestamp
from storage.format1 import assistant_of
from storage.projections.projection import Entry, Projection
from storage.projections.remainders import remainders
from storage.projections.rollups import TOKEN_COLUMNS, change_row
from storage.projections.sessions import project_of
from storage.usage_facts import Reading, Response, Tokens

SCHEMA = (
    f"""CREATE TABLE token_usage (
        id INTEGER PRIMARY KEY, timestamp TEXT NOT NULL, response_id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        session_id TEXT, agent_id TEXT, project TEXT, host TEXT, user TEXT, model TEXT NOT NULL, speed TEXT NOT NULL,
        {" INTEGER NOT NULL, ".join(TOKEN_COLUMNS.values())} INTEGER NOT NULL, is_partial INTEGER NOT NULL,
        origin_seq INTEGER NOT NULL, origin_item INTEGER NOT NULL, changed_seq INTEGER NOT NULL,
        assistant TEXT NOT NULL)""",
    "CREATE INDEX token_usage_by_session ON token_usage (session_id, timestamp)",
    "CREATE INDEX token_usage_by_time ON token_usage (timestamp)",
    "CREATE INDEX token_usage_by_origin ON token_usage (origin_seq)",
    "CREATE INDEX token_usage_by_change ON token_usage (changed_seq) WHERE changed_seq > origin_seq",
    """CREATE TABLE session_totals (
        session_id TEXT NOT NULL, time_us INTEGER NOT NULL, started_ms INTEGER, models TEXT NOT NULL,
        UNIQUE (session_id, models))""",
    "CREATE INDEX session_totals_by_start ON session_totals (started_ms)",
    # Two sessions that hold the same responses, up to that time. Each pair stands here in both directions.
    """CREATE TABLE forks (
        session_id TEXT, relative_id TEXT, shared_until TEXT NOT NULL, PRIMARY KEY (session_id, relative_id)
        ) WITHOUT ROWID""",
    """CREATE TABLE transcripts (
        file TEXT, scope TEXT, offset INTEGER NOT NULL, mark INTEGER NOT NULL, modified_us INTEGER NOT NULL,
        PRIMARY KEY (file, scope)) WITHOUT ROWID""",
    "CREATE TABLE recorded_prompts (uuid TEXT PRIMARY KEY) WITHOUT ROWID",
)

_KNOWN = f"""SELECT id, origin_seq, session_id, is_partial, {", ".join(TOKEN_COLUMNS.values())}
    FROM token_usage WHERE response_id = ?"""
_NEW = f"""INSERT INTO token_usage (
    timestamp, response_id, kind, session_id, agent_id, project, model, speed, is_partial, origin_item,
    {", ".join(TOKEN_COLUMNS.values())}, host, user, assistant, origin_seq, changed_seq)
    VALUES ({", ".join("?" * 21)}) ON CONFLICT (response_id) DO NOTHING"""
_FORK = """INSERT INTO forks VALUES (?, ?, ?)
    ON CONFLICT (session_id, relative_id) DO UPDATE SET shared_until = MAX(shared_until, ?3)"""


def fold(db: Connection, entry: Entry) -> None:
    if "reading" not in entry.facts:
        return
    reading, rows = msgspec.convert(entry.facts["reading"], Reading), _Rows(db, entry)
    for response in reading.responses:
        rows.add_response(response)
    for total in reading.totals:
        values = (rows.session, total.time_us, total.started_ms, msgspec.json.encode(total.models).decode())
        db.execute("INSERT OR IGNORE INTO session_totals VALUES (?, ?, ?, ?)", values)
    if reading.responses or reading.totals:
        for response in remainders(db, rows.session):
            rows.set_remainder(response)
    db.executemany("INSERT OR IGNORE INTO recorded_prompts VALUES (?)", zip(reading.recorded_prompts))
    if position := reading.position:
        db.execute("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?)", msgspec.structs.astuple(position))


class _Rows:
    """Writes the rows of one event."""

    def __init__(self, db: Connection, entry: Entry) -> None:
        self._db, self._entry = db, entry
        self._added = 0
        self.session: str = entry.facts["session"]
        self._origin = entry.facts.get("host"), entry.facts.get("user"), assistant_of(entry.facts), entry.seq, entry.seq

    def add_response(self, response: Response) -> None:
        """It counts once, for the session that was first to show it, and with the largest usage that was seen."""
        owner = response.session or self.session
        if not self._insert(response, owner):
            id, origin_seq, owner, was_partial, *counts = self._db.execute(_KNOWN, (response.id,)).fetchone()
            news = _counts(response) if response.size() > Tokens(*counts).size() else {}
            if was_partial and not response.is_partial:
                news["is_partial"] = False
            if news:
                self._change(id, origin_seq, news)
        if owner != self.session:
            time = timestamp(response.time_us)
            self._db.executemany(_FORK, [(owner, self.session, time), (self.session, owner, time)])

    def set_remainder(self, response: Response) -> None:
        if known := self._db.execute(_KNOWN, (response.id,)).fetchone():
            id, origin_seq, _, _, *counts = known
            if tuple(counts) != response.counts():
                self._change(id, origin_seq, _counts(response))
        elif any(response.counts()):
            self._insert(response, response.session or self.session)

    def _insert(self, response: Response, session: str) -> bool:
        """False where it has a row already."""
        row = (
            timestamp(response.time_us),
            response.id,
            response.kind,
            session,
            response.agent,
            project_of(self._db, self._entry, session),
            response.model,
            response.speed,
            int(response.is_partial),
            self._added,
            *response.counts(),
            *self._origin,
        )
        added = self._db.execute(_NEW, row).rowcount
        self._added += added
        return bool(added)

    def _change(self, id: int, origin_seq: int, changes: dict[str, Any]) -> None:
        changes |= {"changed_seq": self._entry.seq}
        change_row(self._db, "token_usage", id, changes, is_summed=origin_seq <= self._entry.start)


def _counts(response: Response) -> dict[str, Any]:
    return {"speed": response.speed, **dict(zip(TOKEN_COLUMNS.values(), response.counts(), strict=True))}


PROJECTION = Projection(3, SCHEMA, fold)
