"""Nothing stored can be changed unnoticed."""

import sqlite3
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory

from audit_migrations import configuration
from storage import journal
from storage.event import Content, Event, NewEvent
from storage.reader import Reader
from storage.server import schema
from storage.verify import verify


@pytest.fixture
def recorder(recording):
    with recording() as recorder:
        recorder.hook("UserPromptSubmit", prompt="Größe")
        version = NewEvent("Example")
        version.facts["file"] = version.attach(Content.of_file(b"one line\n" * 40))
        recorder.writer.append(version)
        yield recorder


@pytest.fixture
def unguarded(recorder):
    with closing(sqlite3.connect(recorder.journal, isolation_level=None)) as db:
        for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {trigger}")
        yield Reader(recorder.journal, db)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM events",
        "UPDATE events SET type = 'x'",
        "REPLACE INTO events SELECT * FROM events",
        "REPLACE INTO events SELECT 4, event_id, format, time_us, type, facts, hash FROM events WHERE seq = 2",
        "INSERT INTO events SELECT 9, 'gap', format, time_us, type, facts, hash FROM events WHERE seq = 2",
        "UPDATE contents SET data = x''",
    ],
)
def test_triggers_refuse(recorder, statement):
    with pytest.raises(sqlite3.IntegrityError):
        recorder.writer.reader().db.execute(statement)


def variations(stored):
    """The value with one bit changed, for every bit."""
    data = stored.to_bytes(8) if isinstance(stored, int) else stored
    for at in range(len(data)):
        for bit in range(8):
            changed = data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]
            yield int.from_bytes(changed, signed=True) if isinstance(stored, int) else changed


@pytest.mark.parametrize(("table", "columns"), [("events", Event._fields[1:]), ("contents", Content._fields)])
def test_any_changed_bit_is_found(unguarded, table, columns):
    db, unnoticed = unguarded.db, []
    for column in columns:
        raw = f"IIF(typeof({column}) = 'text', CAST({column} AS BLOB), {column})"
        for rowid, kind, stored in db.execute(f"SELECT rowid, typeof({column}), {raw} FROM {table}").fetchall():
            for changed in variations(stored):
                db.execute("SAVEPOINT change")
                db.execute(f"UPDATE {table} SET {column} = CAST(? AS {kind}) WHERE rowid = ?", (changed, rowid))
                if verify(unguarded) is None:
                    unnoticed.append((column, rowid, changed))
                db.execute("ROLLBACK TO change")
                db.execute("RELEASE change")
    assert unnoticed == []
    assert verify(unguarded) is None


@pytest.mark.parametrize(
    ("statement", "seq"),
    [
        ("DELETE FROM events WHERE seq = 2", 2),
        ("DELETE FROM events WHERE seq = 3", 3),
        ("UPDATE events SET seq = 7 WHERE seq = 3", 3),
        ("DELETE FROM contents WHERE codec != 'raw'", 3),
        ("DELETE FROM contents", 2),
    ],
)
def test_the_first_bad_event_is_named(unguarded, statement, seq):
    unguarded.db.execute(statement)
    assert verify(unguarded).seq == seq


def test_the_hash_recipe_never_changes():
    event = Event(2, "id", 1, 1_800_000_000_000_000, "Stop", '{"host":"ä"}', "")
    assert event.hash_after("0" * 64) == "c4a4291cf2ab9253e0e1ecf7f7063d3b27da397185768e2e3fe0b5dcf50b2ac9"


@pytest.mark.parametrize(("target", "revision"), [("journal", journal.REVISION), ("server", schema.REVISIONS[-1])])
def test_the_code_expects_the_latest_migration(target, revision):
    assert ScriptDirectory.from_config(configuration(target)).get_current_head() == revision
