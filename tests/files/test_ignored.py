"""Files that Git ignores have versions, which stay on this machine and for a while."""

import os
from contextlib import closing

import pytest

from audit.app import mirrors
from storage.clock import now_us
from storage.journal import Journal
from storage.reads import files
from tests.support.desk import REPOSITORY
from tests.support.tools import program


def withheld(desk):
    versions = desk.sql("SELECT file_path, content_hash FROM file_versions")
    with closing(Journal(desk.home.journal)) as journal:
        held_back = [row for row in versions if files.is_withheld(journal.reader(), row["content_hash"])]
    return {os.path.relpath(row["file_path"], desk.project) for row in held_back}


def test_ignored_files_stay_here_for_a_week_and_build_output_stays_out(project, monkeypatch):
    program("git")
    project.run(f"printf 'var/\\ndist/\\n' > .gitignore; {REPOSITORY}")
    project.call(
        "Bash",
        {"command": "mkdir -p var && ./tool"},
        effect=lambda: project.run("mkdir var dist; echo rows > var/test.db; echo x > dist/app.js"),
    )
    assert project.changed() == {"var", "var/test.db"}
    assert withheld(project) == {"var/test.db"}
    project.script("echo more > var/test.db")
    assert [row["call_id"] for row in project.sql("SELECT * FROM edits")] == []
    project.script("echo formatted > a.txt")
    assert [row["call_id"] for row in project.sql("SELECT * FROM edits")] == [4]
    monkeypatch.setattr(mirrors, "now_us", lambda: now_us() + 8 * 86_400 * 10**6)
    mirrors.expire(project.home)
    assert [row["note"] for row in project.json("history", "var/test.db")] == ["content erased"] * 2
    assert project.versions("a.txt") == [b"alpha a.txt\n", b"formatted\n"]
    project.audit("verify")


@pytest.mark.parametrize("calls", [["echo same > x.log", "cp x.log a.txt"], ["echo same > a.txt", "cp a.txt x.log"]])
def test_a_tracked_file_is_shipped_though_an_ignored_one_equals_it(project, calls):
    program("git")
    project.run(f"echo '*.log' > .gitignore; {REPOSITORY}")
    for lines in (*calls, "head -c 200000 /dev/urandom > own.log"):
        project.script(lines)
    project.shell("echo named >> own.log")
    project.audit("undo", "--yes")
    assert withheld(project) == {"own.log"}
    assert len(project.sql("SELECT * FROM file_contents WHERE is_ignored")) == 2


@pytest.mark.parametrize("settings", ["", "[backup]\nmirror_mb = 0"])
def test_the_rules_pass_over_an_ignored_file_that_a_command_names(project, settings):
    program("git")
    project.configure(settings)
    project.run(f"printf '*.log\\nvar/\\n' > .gitignore; {REPOSITORY}; mkdir var; echo x > var/db")
    for line in ("echo one > build.log", "echo two >> build.log", "rm -r var"):
        project.shell(line)
    assert project.sql("SELECT * FROM edits") == []
    assert project.versions("build.log") == [b"one\n", b"one\ntwo\n"]
    assert withheld(project) == set()
    project.shell("echo both | tee build.log a.txt")
    project.write_by_tool("build.log", "by an editing tool")
    assert [row["call_id"] for row in project.sql("SELECT * FROM edits")] == [5, 6]
