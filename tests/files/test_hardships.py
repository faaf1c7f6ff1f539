"""Files that a user may not read or write, and disks that are really full."""

import errno
import os
import random
import tempfile
from contextlib import closing, contextmanager, suppress

import pytest

from audit.files import call_files
from tests.support.desk import Desk
from tests.support.faults import small_disk

NOBODY = 65534


@contextmanager
def acting_as(uid):
    former = os.geteuid()
    os.setresuid(0, 0, 0)
    os.setresuid(uid, uid, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresuid(former, former, 0)


@pytest.fixture
def user(project):
    """A desk of someone who is not root. Python may lie where only root can read, so root goes through it first."""
    try:
        with acting_as(NOBODY):
            pass
    except OSError:
        pytest.skip("becoming another user is not permitted here")
    project.run("git init -q")
    project.shell("rm -r link; git clean -fd")
    project.audit("undo", "--yes")
    project.audit("restore", "a.txt", "--version", 1)
    project.audit("history", "a.txt")
    with acting_as(NOBODY), tempfile.TemporaryDirectory() as root, closing(Desk(root)) as desk:
        desk.write("a.txt", "old")
        desk.write("sub/b.txt", "old")
        desk.prompt("edit")
        yield desk


def fill(folder):
    with suppress(OSError), open(folder / "ballast", "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    return folder / "ballast"


def test_what_cannot_be_read_is_skipped_and_the_rest_is_undone(user):
    user.run("chmod 200 a.txt; mkdir -m 300 shut; touch shut/x; mkdir -m 0 locked")
    user.shell("echo new | tee a.txt sub/b.txt locked/y; rm -r shut", check=False)
    assert user.skipped("a.txt") == ["skipped: it could not be read"]
    assert "could not be read" in user.skipped("shut/x")[0]
    assert "could not be read" in user.failure("undo", "--yes")
    assert (user.project / "sub/b.txt").read_text() == "old"


def test_restore_never_replaces_what_it_cannot_read(user):
    user.write_by_tool("a.txt", "new")
    user.run("echo later > a.txt; chmod 200 a.txt")
    assert "cannot be saved first" in user.failure("restore", "a.txt", "--version", 1)
    assert user.run("chmod 600 a.txt; cat a.txt") == "later\n"


def test_an_undo_that_could_not_read_a_file_can_be_finished(user):
    user.write_by_tool("a.txt", "new")
    user.run("chmod 200 a.txt")
    assert "could not be read" in user.failure("undo", "--yes")
    user.run("chmod 644 a.txt")
    user.audit("undo", "--yes")
    assert user.run("cat a.txt") == "old"


def test_git_asks_about_work_that_cannot_be_read(user):
    user.run("git init -q && git add -A && git commit -qm one; echo work > a.txt; chmod 200 a.txt")
    assert user.bash("git reset --hard").decision == "ask"


def test_read_only_files_and_folders_come_back(user):
    user.run("chmod 444 sub/b.txt; chmod 555 sub")
    before = user.tree()
    user.shell("chmod -R u+w sub; rm -r sub")
    user.audit("undo", "--yes")
    assert user.tree() == before


def test_a_file_in_a_folder_that_is_not_writable_is_put_back(user):
    user.run("chmod 555 sub")
    user.write_by_tool("sub/b.txt", "new")
    user.audit("undo", "--yes")
    assert user.run("cat sub/b.txt") == "old"


def test_a_file_of_someone_else_keeps_its_owner(user):
    with acting_as(0):
        os.chown(path := user.project / "a.txt", 1, 1)
        path.chmod(0o666)
    user.write_by_tool("a.txt", "new")
    user.audit("restore", "a.txt", "--version", 1)
    assert (path.read_text(), path.stat().st_uid) == ("old", 1)


def test_a_full_project_disk_loses_nothing_and_the_undo_can_be_finished(desk):
    with small_disk(desk.project, megabytes=1):
        desk.write("a.txt", old := "old\n" * 50_000)
        desk.prompt("edit")
        desk.write_by_tool("a.txt", "new")
        ballast = fill(desk.project)
        assert "No space left" in desk.failure("undo", "--yes")
        assert desk.run("ls -A; cat a.txt") == "a.txt\nballast\nnew"
        ballast.unlink()
        desk.audit("undo", "--yes")
        assert desk.run("cat a.txt") == old


@pytest.fixture
def cramped(new_machine):
    machine = new_machine()
    with small_disk(machine.data, megabytes=4), closing(machine):
        machine.install().write("a.txt", "old")
        machine.prompt("edit")
        yield machine


def test_nothing_is_replaced_while_the_journal_is_full(cramped):
    cramped.write_by_tool("a.txt", "new")
    cramped.write("a.txt", later := random.Random(1).randbytes(300_000))
    ballast = fill(cramped.data)
    for command in ("undo --yes --force", "restore a.txt --version 1"):
        assert "full" in cramped.failure(*command.split())
        assert (cramped.project / "a.txt").read_bytes() == later
    ballast.unlink()
    cramped.audit("undo", "--yes", "--force")
    assert (cramped.project / "a.txt").read_text() == "old"


def test_files_that_do_not_fit_into_the_journal_are_journaled_as_skipped(cramped):
    for number in range(4):
        cramped.write(f"many/{number}", random.Random(number).randbytes(1_500_000))
    reply = cramped.bash("rm -r many")
    assert "NOT saved" in reply.to_user
    assert "disk" in cramped.audit("history", "many/3").stdout
    assert cramped.statuses() == ["pending", "pending"]
    cramped.audit("verify")


def test_so_are_files_for_which_the_disk_only_seemed_to_have_room(desk, monkeypatch):
    """As under a quota."""

    def refuse(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    desk.configure("[backup]\nmirror_mb = 0")
    monkeypatch.setattr(call_files.Store, "put", refuse)
    desk.write("large", random.Random(1).randbytes(100_000))
    assert "NOT saved" in desk.bash("rm large").to_user
    assert desk.skipped("large") == ["skipped: it did not fit on the journal's disk"]
    desk.audit("verify")
