"""Machines that differ from a developer's: an old SQLite, root in a user's folder, a very long path."""

import os
import re
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.machine import Machine
from tests.support.tools import MYSQLD, program
from tests.support.transcripts import Transcript, usage

NOBODY = 65534


@pytest.fixture
def fresh(tmp_path):
    with closing(Machine(tmp_path)) as machine:
        yield machine


def with_sqlite(machine, version):
    """The old library comes first. Python's own only lends the functions that it was linked to and we never call."""
    shell = Path(program(MYSQLD.parents[2] / f"sqlite-{version}/bin/sqlite3"))
    own = re.findall(r"/\S+/libsqlite3\.so\S*", Path("/proc/self/maps").read_text())
    if not own:
        pytest.skip("this Python has SQLite compiled in")
    machine.env["LD_PRELOAD"] = f"{shell.parents[1]}/lib/libsqlite3.so.0 {own[0]}"


def test_the_main_job_runs_on_the_oldest_sqlite(fresh):
    with_sqlite(fresh, "3.34")
    Transcript(fresh.claude, "old").prompt("Is the disk full?").respond(usage(2, 10)).save()
    fresh.audit("install")
    fresh.audit("import")
    notes = fresh.write("notes.txt", "before")
    fresh.prompt("Change the notes.")
    fresh.write_by_tool("notes.txt", "after")
    assert fresh.bash("rm -rf /").decision == "deny"
    fresh.audit("undo", "--yes")
    assert notes.read_text() == "before"
    assert fresh.json("query", "SELECT sqlite_version() AS version")[0]["version"].startswith("3.34")
    assert len(fresh.json("search", "disk full")) == 1
    fresh.bash("ssh web1 uptime")
    assert len(fresh.json("log", "--tool", "Bash", "--status", "pending", "--target", "web*")) == 1
    fresh.configure(f'[server]\nurl = "sqlite:///{fresh.root}/central.db"')
    for command in ("report", "log", "rebuild", "sync", "verify --server", "prune --before 2020-01-01 --yes"):
        fresh.audit(*command.split())
    assert not fresh.home.error_log.exists()


def test_an_older_sqlite_is_refused_with_the_remedy(fresh):
    with_sqlite(fresh, "3.33")
    assert "SQLite 3.33.0, and 3.34 or later is needed" in fresh.failure("install")
    assert not fresh.settings.exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_leaves_nothing_of_its_own_in_a_users_folder(machine):
    machine.prompt("Is the disk full?")
    machine.close()
    for path in (machine.data, *machine.data.rglob("*")):
        os.chown(path, NOBODY, NOBODY)
    roots = [machine.write(name, "root's") for name in ("linked", "hard-linked")]
    (machine.data / "soft").symlink_to(roots[0])
    (machine.data / "hard").hardlink_to(roots[1])
    machine.audit("search", "disk")
    assert sorted(path.name for path in machine.data.rglob("*") if path.stat().st_uid == 0) == ["hard", "soft"]
    assert (machine.data / "search.lock").exists()


@pytest.mark.parametrize("length", [481, 600, 5000])
def test_a_path_that_sqlite_cannot_open_is_refused(fresh, length):
    path = (str(fresh.root) + "/abcdefghi" * 500)[: length - 1] + "x"
    assert "set a shorter AUDIT_HOME" in fresh.failure("install", env={"AUDIT_HOME": path})


def test_the_longest_path_works(fresh):
    longest = {"AUDIT_HOME": (str(fresh.root) + "/abcdefghi" * 50)[:479] + "x"}
    fresh.audit("install", env=longest)
    assert fresh.json("log", env=longest) == []
    fresh.audit("worker", "stop", env=longest)
