"""Uncommitted work is saved, and Git is stopped only where that cannot be done."""

import errno

import pytest

from audit.files import saving
from storage.errors import JournalError
from tests.support.tools import program

LARGE = "x" * 2000


@pytest.fixture
def repository(project):
    program("git")
    project.configure("[backup]\nmax_mb = 0.001")
    project.write(".gitignore", "*.log\nnode_modules/\n")
    project.run("git init -qb main && git add -A && git commit -qm one && git branch old")
    project.run("echo two > lib/two && git add -A && git commit -qm two")
    for name in ("a.txt", "src/deep/c.txt", "notes/new.txt", "loose.txt", "debug.log", "added.txt"):
        project.write(name, f"a day's work on {name}")
    project.run("git add added.txt; rm b.txt")
    return project


@pytest.mark.parametrize(
    "command",
    [
        "git checkout -- .",
        "git checkout a.txt",
        "git checkout old -- '*.txt'",
        "git checkout -f old",
        "git switch --discard-changes old",
        "git -C src restore deep",
        "git restore --staged --worktree .",
        "git restore $(git diff --name-only)",
        "cd src && git reset --hard",
        "git reset --hard HEAD~1",
        "git clean -f",
        "git clean -fdx",
        "git clean -fX",
        "git reset --hard && git clean -fd",
        "git rm -rf src",
        "git mv a.txt src",
        "git reset && git checkout .",
        "git restore --staged . && git restore .",
        "git reset && git clean -fd",
        "git add -A && git reset --hard",
        "git reset old && git clean -fd",
        "git reset --soft old && git reset --hard",
        "git rm -r --cached lib && git clean -fd",
        "git add -A && git commit -qm wip && git reset --hard HEAD~1",
        "git checkout-index -fa",
        "git read-tree --reset -u HEAD",
        "git stash",
        "git stash -m wip && git stash drop",
        "git diff | git apply -R",
        "git ls-files -o | xargs rm",
    ],
)
def test_work_is_saved_and_the_call_passes(repository, command):
    repository.run("echo staged > lib/two; git add lib/two")
    before = repository.tree()
    repository.shell(command)
    assert repository.tree() != before
    repository.audit("undo", "--yes")
    assert repository.tree() == before


CONFLICT = "git commit -qam work; git checkout -q old; echo other > a.txt; git commit -qam other; git {} main"


@pytest.mark.parametrize(
    ("state", "command"),
    [
        ("mkdir b.txt; echo mine > b.txt/x", "git reset --hard"),
        ("rm -r lib; echo mine > lib", "git checkout -- ."),
        ("git update-index --assume-unchanged a.txt", "git checkout -- a.txt"),
        (f"{CONFLICT.format('merge')}; echo resolved > a.txt", "git merge --abort"),
        (f"{CONFLICT.format('rebase')}; echo resolved > a.txt", "git rebase --abort"),
        ("git stash -u", "git stash pop"),
    ],
)
def test_work_in_less_obvious_places(repository, state, command):
    repository.run(state)
    before = repository.tree()
    repository.shell(command)
    assert repository.tree() != before
    repository.audit("undo", "--yes")
    assert repository.tree() == before


def test_an_edit_that_was_stashed_and_popped_is_taken_back(repository):
    before = repository.tree()
    for command in ("echo new > src/run.sh", "git stash", "git stash pop"):
        repository.shell(command)
    repository.audit("undo", "--yes")
    assert repository.tree() == before


@pytest.mark.parametrize(
    ("large", "command", "decision"),
    [
        ("a.txt", "git reset --hard", "ask"),
        ("a.txt", "sudo git checkout .", "ask"),
        ("a.txt", "git checkout -- src", "pass"),
        ("a.txt", "git checkout old", "pass"),
        ("a.txt", "git checkout -b new", "pass"),
        ("a.txt", "git restore --staged a.txt", "pass"),
        ("a.txt", "git reset", "pass"),
        ("a.txt", "git clean -fd", "pass"),
        ("notes/dump", "git clean -fd", "ask"),
        ("notes/dump", "git clean -f", "pass"),
        ("notes/dump", "git clean -fdn", "pass"),
        ("notes/dump", "git clean -fd -e notes", "pass"),
        ("notes/dump", "git reset --hard", "pass"),
        ("debug.log", "git clean -fd", "pass"),
        ("debug.log", "git clean -fdx", "ask"),
        ("node_modules/x/y.js", "git clean -fdx", "pass"),
        ("a.txt", "git stash clear", "pass"),
        ("a.txt", "git stash", "pass"),
        ("a.txt", "git stash && git stash drop", "ask"),
        ("notes/dump", "git stash -u && git stash drop", "ask"),
        ("notes/dump", "git add . && git reset --hard", "ask"),
        ("notes/dump", "git add . && git commit -m x && git reset --hard", "pass"),
    ],
)
def test_it_asks_only_where_work_cannot_be_saved(repository, large, command, decision):
    repository.write(large, LARGE)
    reply = repository.bash(command)
    assert reply.decision == decision
    assert (large in reply.to_assistant) == (decision == "ask")


def test_a_stash_cannot_be_saved(repository):
    repository.run("git stash")
    assert repository.bash("git stash drop").decision == "ask"


def test_work_that_is_only_staged_becomes_a_version(repository):
    repository.run("echo staged > a.txt; git add a.txt; echo later > a.txt")
    repository.shell("git reset --hard")
    assert repository.versions("a.txt") == [b"staged\n", b"later\n", b"alpha a.txt\n"]


def test_it_asks_when_the_disk_fills_while_it_saves(repository, monkeypatch):
    def fail(error):
        def failing(*_, **__):
            raise error

        return failing

    repository.configure("[backup]\nmirror_mb = 0")
    monkeypatch.setattr(saving, "BATCH_BYTES", 1)
    monkeypatch.setattr(repository.writer, "append", fail(JournalError("full")))
    monkeypatch.setattr(repository.writer.spool, "put", fail(OSError(errno.ENOSPC, "No space left on device")))
    reply = repository.bash("git reset --hard")
    assert reply.decision == "ask"
    assert "NOT saved" in reply.to_user


def test_check_saves_nothing(repository):
    repository.write("a.txt", LARGE)
    assert "git-discard" in repository.failure("check", "git reset --hard")
    assert repository.sql("SELECT * FROM file_changes") == []


def test_nothing_that_the_repository_configures_is_run(repository):
    trap = repository.write("trap", f"#!/bin/sh\ntouch {repository.root}/sprung\n")
    trap.chmod(0o755)
    repository.write(".gitattributes", "* filter=my.own diff=own\n")
    repository.write("lib/two", "TWO\n")
    (repository.project / ".git/hooks").mkdir(exist_ok=True)
    (repository.project / ".git/hooks/post-index-change").symlink_to(trap)
    keys = "core.fsmonitor core.pager filter.my.own.clean filter.my.own.process diff.own.textconv diff.external"
    repository.run(";".join(f"git config {key} {trap}" for key in keys.split()))
    index = (repository.project / ".git/index").read_bytes()
    repository.call("Bash", {"command": "make"}, effect=lambda: repository.write("build/x", ""))
    repository.configure("[backup]\nmirror_mb = 0")
    for command in ("git reset --hard old", "git clean -fdx", "git checkout .", "git rm -f a.txt"):
        assert repository.bash(command).decision == "pass"
    assert not (repository.root / "sprung").exists()
    assert (repository.project / ".git/index").read_bytes() == index
    assert len(repository.json("history", "lib/two")) == 1


def test_a_git_that_does_not_answer_is_no_empty_answer(project, monkeypatch):
    project.run("git init -q")
    (slow := project.root / "slow").mkdir()
    (slow / "git").write_text("#!/bin/sh\nexec sleep 60\n")
    (slow / "git").chmod(0o755)
    project.env["PATH"] = f"{slow}:{project.env['PATH']}"
    monkeypatch.setenv("PATH", project.env["PATH"])
    monkeypatch.setattr("audit.files.listers._SECONDS", 0.01)
    reply = project.bash("git reset --hard")
    assert (reply.decision, "did not answer in time" in str(reply)) == ("ask", True)
