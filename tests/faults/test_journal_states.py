"""Whatever state the journal is in, the call goes on, its event is kept, and the user is told."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from tests.support.faults import children_of, small_disk
from tests.support.waiting import eventually

LS = {"command": "ls"}
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk takes root")


@pytest.fixture
def cramped(new_machine):
    machine = new_machine()
    with small_disk(machine.data, megabytes=4), closing(machine):
        yield machine.install()


def commands(machine):
    return [event["payload"]["tool_input"]["command"] for event in machine.events() if event["type"] == "PreToolUse"]


def test_a_locked_journal_gets_its_events_later_and_in_order(machine):
    with closing(sqlite3.connect(machine.journal, isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        assert machine.bash("mysql -pHunter2Hunter2").body == {}
        assert b"Hunter2" not in machine.stored_bytes()
    machine.bash("second")
    assert commands(machine) == ["mysql -p[REDACTED]", "second"]
    assert not list((machine.data / "spool").iterdir())


def test_the_way_back_from_a_damaged_journal(machine):
    machine.bash("backed up")
    machine.close()
    shutil.copy(machine.journal, machine.root / "backup.db")
    machine.journal.write_bytes(b"not a database" * 500)
    assert "damaged" in machine.bash("spooled").to_user
    assert "damaged" in machine.failure("log")
    assert "1 event" in machine.failure("doctor")
    machine.audit("worker", "stop")
    (machine.root / "backup.db").replace(machine.journal)
    assert commands(machine) == ["backed up", "spooled"]
    machine.audit("verify")


def test_a_backup_moved_in_under_the_worker_does_not_get_the_old_wal(machine):
    worker = machine.worker()
    machine.bash("old")
    with (
        closing(sqlite3.connect(machine.journal)) as db,
        closing(sqlite3.connect(machine.root / "backup.db")) as backup,
    ):
        db.backup(backup)
    machine.bash("lost with the file")
    assert eventually(lambda: len(children_of(worker)) == 1)  # an extra child may never have opened the old file
    (machine.root / "backup.db").replace(machine.journal)
    assert "replaced" in machine.bash("new").to_user
    assert commands(machine) == ["old", "new"]
    machine.audit("verify")


@pytest.mark.parametrize("lost", ["journal", "folder"])
def test_a_deleted_journal_is_started_again(machine, lost):
    machine.worker()
    if lost == "folder":
        machine.close()
        shutil.rmtree(machine.data)
    else:
        machine.journal.unlink()
    assert "new journal" in machine.bash("after").to_user
    assert commands(machine) == ["after"]
    machine.audit("verify")


def test_a_damaged_spool_file_holds_up_nothing(machine):
    (machine.data / "spool").mkdir()
    (machine.data / "spool/0-a.event").write_bytes(b"\xc1 half a file")
    machine.bash("ls")
    assert commands(machine) == ["ls"]
    assert "damaged" in machine.failure("doctor")


def test_a_fault_in_the_fold_loses_no_event(machine):
    with closing(sqlite3.connect(machine.journal)) as db:
        db.execute("DROP TABLE sessions")
    machine.bash("kept")
    assert "audit rebuild" in machine.bash("told").to_user
    machine.audit("rebuild")
    assert machine.statuses() == ["pending", "pending"]


def test_outdated_tables_are_derived_again_while_hooks_go_on(machine):
    machine.call("Bash", LS)
    with closing(sqlite3.connect(machine.journal)) as db, db:
        db.execute("UPDATE fold SET version = 'older'")
    machine.call("Bash", LS)
    assert [row["status"] for row in machine.json("log")] == ["completed"] * 2


def test_a_newer_journal_is_left_alone(machine):
    with closing(sqlite3.connect(machine.journal)) as db, db:
        db.execute("UPDATE audit_schema_version SET version_num = 'j999'")
    assert "newer" in machine.bash("ls").to_user
    assert machine.sql("SELECT COUNT(*) AS n FROM events") == [{"n": 2}]
    assert "newer" in machine.failure("rebuild")


@needs_root
def test_a_full_disk_is_told_and_survived(cramped):
    cramped.bash("before")
    cramped.worker()
    with suppress(OSError), (cramped.data / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    reply = cramped.bash("during")
    assert reply.decision == "pass"
    assert "NOT recorded" in reply.to_user
    (cramped.data / "filler").unlink()
    assert cramped.bash("after").body == {}
    assert commands(cramped) == ["before", "after"]
    cramped.audit("verify")


@needs_root
def test_a_read_only_folder_is_told_and_survived(cramped):
    subprocess.run(["mount", "-o", "remount,ro", cramped.data], check=True)
    assert "NOT recorded" in cramped.bash("during").to_user
    subprocess.run(["mount", "-o", "remount,rw", cramped.data], check=True)
    assert cramped.bash("after").body == {}
    assert commands(cramped) == ["after"]
