"""What `verify --server` finds, and what `server restore` brings back."""

import random
import shutil
from contextlib import closing

import pytest

from storage.reader import Reader
from storage.server import batch, proof, streams
from storage.server.address import SqliteAddress
from storage.server.connection import connected
from storage.server.shipped import SHIPPED
from storage.server.sync import Sync
from tests.support.outages import add_calls
from tests.support.servers import SqliteDatabase, echo, only
from tests.support.transcripts import Transcript, usage

pytestmark = only("sqlite")

TAMPERINGS = [
    "DELETE FROM protokoll WHERE id = 2",
    "DELETE FROM file_backup_history WHERE id = 1",
    "DELETE FROM token_usage",
    "DELETE FROM audit_events WHERE seq = 3",
    "DELETE FROM audit_events WHERE seq = (SELECT MAX(seq) FROM audit_events)",
    "DELETE FROM audit_contents WHERE id = 2",
    "DELETE FROM audit_streams",
    "UPDATE audit_events SET time_us = time_us + 1 WHERE seq = 2",
    "UPDATE audit_contents SET data = CAST(REPLACE(data, 'echo', 'ohce') AS BLOB) WHERE codec = 'raw'",
    "UPDATE audit_contents SET data = NULL, salt = NULL WHERE id = 2",
    "UPDATE audit_streams SET seq = seq - 1",
    "UPDATE protokoll SET request = NULL WHERE id = 2",
    "UPDATE protokoll SET stream_id = NULL WHERE id = 2",
    "UPDATE file_backup_history SET file_content = NULL",
    "UPDATE file_backup_history SET version = 3 - version",
    "INSERT INTO protokoll (timestamp, status, stream_id, origin_seq, origin_item) VALUES ('2027', 'failed', 1, 2, 7)",
    *(
        f"UPDATE {table.name} SET {column} = COALESCE({column}, '') || '1' WHERE id = 1"
        for table in SHIPPED
        for column in table.columns
        if column != "version"
    ),
]


@pytest.fixture
def shipped(machine, database):
    transcript = Transcript(machine.claude)
    transcript.call("Bash", {"command": "echo old"}, used=usage(output=70))
    transcript.save()
    machine.audit("import")
    echo(machine, "a", "b")
    machine.write("a.txt", "kept")
    machine.write_by_tool("a.txt", "new")
    machine.audit("sync")
    return machine


def findings(path):
    with connected(SqliteAddress(path)) as server:
        families = streams.families(server)
        found = [proof.examine(server, family, each, lambda *_: None) for family in families for each in family.streams]
        return found, [*(flaw for each in found for flaw in each.flaws), *proof.orphans(server)]


def test_every_change_on_the_server_is_found(shipped, database, tmp_path):
    assert findings(database.path)[1] == []
    copy, unnoticed = SqliteDatabase(tmp_path / "copy.db"), []
    for tampering in TAMPERINGS:
        shutil.copy(database.path, copy.path)
        copy.sql(tampering)
        if not findings(copy.path)[1]:
            unnoticed.append(tampering)
    assert unnoticed == []
    database.sql("UPDATE protokoll SET request = REPLACE(request, 'echo b', 'echo x')")
    for options in ([], ["--all"]):
        assert "row 3 of protokoll was changed (request)" in shipped.failure("verify", "--server", *options)


def test_no_row_can_be_put_down_to_old_scripts_unnoticed(shipped, database):
    database.sql("INSERT INTO protokoll (timestamp, status) VALUES ('2027', 'completed')")
    assert "not covered: 1 row" in shipped.audit("verify", "--server", "--all").stderr
    database.sql("UPDATE audit_streams SET old_until = '2100'")
    database.sql("DELETE FROM protokoll WHERE source = 'import'")
    assert "was deleted" in shipped.failure("verify", "--server", "--all")


def test_kept_heads_find_a_server_that_was_set_back(shipped, database, join, tmp_path):
    check = ("verify", "--server", "--all", "--heads", tmp_path / "heads.json")
    auditor = join()
    auditor.audit(*check)
    shutil.copy(database.path, tmp_path / "earlier.db")
    echo(shipped, "c")
    shipped.audit("sync")
    auditor.audit(*check)
    shutil.copy(tmp_path / "earlier.db", database.path)
    auditor.audit(*check[:3])
    for _ in range(2):
        assert "cut short" in auditor.failure(*check)
    for table in ("audit_streams", "audit_events", *(each.name for each in SHIPPED)):
        database.sql(f"DELETE FROM {table}")
    assert "is gone" in auditor.failure(*check)


def test_an_unfinished_sync_raises_no_false_alarm(machine, database, monkeypatch):
    add_calls(machine, 40, random.Random(2), chars=20)
    machine.audit("forget", 1, "--yes")
    monkeypatch.setattr(batch, "MAX_EVENTS", 7)
    results = []
    with (
        closing(Reader.open(machine.journal)) as reader,
        connected(SqliteAddress(database.path), "write") as server,
    ):
        Sync(reader, server).run(lambda *_: results.append(findings(database.path)))
    assert len(results) > 10
    assert [flaws for _, flaws in results if flaws] == []
    assert any(found[0].unproved for found, _ in results)
    (found,), flaws = findings(database.path)
    assert (found.rows, found.unproved, flaws) == (40, 0, [])


def test_a_lost_journal_comes_back_without_its_secrets_and_goes_on(shipped, database, join):
    shipped.write(".env", "COLOUR=zebrafinch\n")
    shipped.write_by_tool(".env", "COLOUR=goldfinch\n")
    shipped.audit("sync")
    fresh = join()
    assert "never had" in fresh.audit("server", "restore").stdout
    assert fresh.rows() == shipped.rows()
    assert fresh.json("query", "SELECT file_content AS it FROM file_backup_history ORDER BY id") == [
        {"it": text} for text in ("kept", "new", None, None)
    ]
    assert "already" in fresh.failure("server", "restore")
    fresh.install().call("Bash", {"command": "echo c"}, session="later")
    assert fresh.audit("sync").stderr == ""
    fresh.audit("verify", "--server")
    assert len(fresh.json("server", "status")) == 1


def test_a_damaged_server_gives_back_what_is_sound(shipped, database, join):
    database.sql("DELETE FROM audit_contents WHERE id = 1")
    database.sql("UPDATE audit_events SET type = 'Other' WHERE seq = 7")
    fresh = join()
    assert "event 7 was changed" in fresh.failure("server", "restore")
    assert len(fresh.rows()) >= 2
    fresh.audit("verify")


def test_status_fails_for_a_silent_journal(shipped, database):
    database.sql("UPDATE audit_streams SET synced_at = DATETIME('now', '-8 days')")
    assert "stale" in shipped.failure("server", "status")
    shipped.audit("server", "status", "--stale", "2w")
    shipped.audit("sync")
    shipped.audit("server", "status")
