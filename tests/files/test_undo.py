"""Which changes an undo means, and what it refuses to destroy."""

import os
import re

import pytest

from audit.files import survey
from storage import disk


def test_it_steps_back_prompt_by_prompt(desk):
    trees = []
    for text in ("one", "two"):
        trees.append(desk.tree())
        desk.prompt(text)
        desk.write_by_tool("a.txt", text)
        desk.write_by_tool(f"{text}/new.txt", text)
    desk.prompt("try something")
    desk.shell("echo x > scratch")
    desk.shell("rm scratch")
    desk.prompt("thanks")
    for tree in reversed(trees):
        desk.audit("undo", "--yes")
        assert desk.tree() == tree
    assert "left to undo" in desk.failure("undo", "--yes")


def test_it_shows_the_plan_and_asks(project):
    project.shell("rm a.txt; echo new > b.txt; touch c.txt")
    project.call("Bash", {"command": "prettier --write ."})
    after = project.tree()
    shown = project.failure("undo")
    assert re.findall(r"(?m)^  (\w+) +(\S+)$", shown) == [
        ("recreate", "a.txt"),
        ("restore", "b.txt"),
        ("remove", "c.txt"),
    ]
    assert "change things" in shown
    assert "prettier --write ." in shown
    project.failure("undo", stdin="no\n")
    assert [row["action"] for row in project.json("undo", "--dry-run")] == ["recreate", "restore", "remove", "outside"]
    assert project.tree() == after
    project.audit("undo", stdin="y\n")
    assert "a.txt" in project.tree()


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--call", "2"], "23"),
        (["--call", "toolu_00002"], "13"),
        (["--call", "1"], "3"),
        (["--session", "oth"], "12"),
        (["--since", "1h"], ""),
    ],
)
def test_named_changes(desk, options, left):
    desk.prompt("two files")
    desk.write_by_tool("1", "")
    desk.write_by_tool("2", "")
    desk.write_by_tool("3", "", session="other")
    desk.audit("undo", *options, "--yes")
    assert "".join(sorted(desk.tree())) == left


def test_it_names_the_commands_of_a_later_prompt_that_it_passes_over(project):
    project.write_by_tool("a.txt", "new")
    project.prompt("format it")
    project.call("Bash", {"command": "black ."})
    assert re.search(r"not the latest prompt.*\n +4  black \.", project.audit("undo", "--dry-run").stdout)
    assert "black" not in project.audit("undo", "--call", 1, "--dry-run").stdout


def test_wrong_names(project):
    assert "no call 99" in project.failure("undo", "--call", 99)
    assert "no session x" in project.failure("undo", "--session", "x")
    project.audit("undo", "--call", 1, "--since", "1h", code=2)


def test_a_notification_does_not_split_a_prompt(desk):
    for name in ("a", "b"):
        desk.prompt(name, prompt_id="p1")
        desk.write_by_tool(name, "", prompt_id="p1")
    desk.audit("undo", "--yes")
    assert desk.tree() == {}


def test_it_keeps_to_the_project_also_from_a_folder_inside(project):
    project.write_by_tool("a.txt", "new")
    root = project.project
    project.env["CLAUDE_PROJECT_DIR"] = str(project.user_home / "blog")
    elsewhere = project.user_home / "blog/post.md"
    project.write_by_tool(elsewhere, "text", session="other")
    project.project = root / "src"
    project.audit("undo", "--yes")
    assert ((root / "a.txt").read_text(), elsewhere.read_text()) == ("alpha a.txt\n", "text")
    project.project = project.root
    assert "no session has started in" in project.failure("undo")


@pytest.mark.parametrize("edit_again", [False, True])
def test_later_work_stops_it_unless_forced_and_is_saved(project, edit_again):
    before = project.tree()
    project.shell("echo new | tee a.txt b.txt")
    project.write("b.txt", "by hand")
    if edit_again:
        project.shell("echo more >> b.txt")
    mixed = project.tree()
    assert "later work on b.txt" in project.failure("undo", "--yes")
    assert project.tree() == mixed
    project.audit("undo", "--yes", "--force")
    assert project.tree() == before
    assert b"by hand" in project.versions("b.txt")


@pytest.mark.parametrize("order", ["(x (y x y x) y)", "(x (y y y) x x)", "(x x (y y x) y)"])
def test_calls_that_overlap_are_no_conflict(project, order):
    before = project.tree()
    for step in order.split():
        name = step.strip("()")
        given = {"command": f"echo {name} >> a.txt"}
        if step == name:
            project.run(given["command"])
        else:
            (project.before if step[0] == "(" else project.after)("Bash", given, name)
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_what_another_session_did_meanwhile_is_not_taken_for_the_calls_work(project):
    before = project.tree()

    def meanwhile():
        project.run("mkdir new")
        project.write_by_tool("new/theirs", "", session="other")

    project.call("Bash", {"command": "mkdir new; sleep 9"}, effect=meanwhile)
    assert "later work on new/theirs" in project.failure("undo", "--session", "s1", "--yes")
    project.audit("undo", "--since", "1h", "--yes")
    assert project.tree() == before


def test_a_call_that_never_ran_is_not_undone(project):
    given = {"file_path": str(project.project / "a.txt")}
    project.before("Write", given, "refused")
    project.hook("PermissionDenied", tool_name="Write", tool_input=given, tool_use_id="refused")
    project.write("a.txt", "by hand")
    assert "left to undo" in project.failure("undo", "--yes", "--force")


@pytest.mark.parametrize(("given", "response"), [({"run_in_background": True}, ""), ({}, {"backgroundTaskId": "b1"})])
def test_a_call_in_the_background_needs_force(project, given, response):
    before = project.tree()
    project.call("Bash", {"command": "sleep 9; echo new > a.txt", **given}, response)
    project.write("a.txt", "new\n")
    project.prompt("edit it again")
    project.write_by_tool("a.txt", "newer")
    project.audit("undo", "--yes")
    assert "in the background" in project.failure("undo", "--yes")
    project.audit("undo", "--yes", "--force")
    assert project.tree() == before


def test_a_new_folder_stays_if_it_holds_other_files(project):
    project.write_by_tool("new/a", "")
    project.write("new/mine", "")
    assert "Kept the folder new" in project.failure("undo", "--yes")
    assert os.listdir(project.project / "new") == ["mine"]


def test_what_is_too_large_to_save_is_moved_back_but_never_removed(project):
    project.configure("[backup]\nmax_mb = 0.001")
    project.write("src/dump.sql", "x" * 2000)
    project.write("src/node_modules/x.js", "x")
    before = project.tree()
    project.shell("cp src/dump.sql copy.sql; mv src app; cat copy.sql >> a.txt")
    assert "too large" in project.failure("undo", "--yes")
    assert project.tree() == before | {"copy.sql": before["src/dump.sql"]}


@pytest.mark.parametrize("command", ["mv vendor lib2", "mv vendor/x.php a.txt", "mv many more"])
def test_a_move_of_what_was_skipped_is_taken_back(project, monkeypatch, command):
    monkeypatch.setattr(survey, "MAX_FILES", 3)
    monkeypatch.setattr(survey, "MAX_LISTED", 9)
    for name in ("vendor/x.php", *(f"many/{number % 3}/{number}" for number in range(12))):
        project.write(name, name)
    before = project.tree()
    project.shell(command)
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_hard_links_stay_together_and_stay_apart(project):
    project.run("ln a.txt twin")
    before = project.tree()
    project.shell("echo new > a.txt; rm b.txt; ln src/run.sh b.txt")
    project.audit("undo", "--yes")
    assert project.tree() == before
    assert (project.project / "twin").samefile(project.project / "a.txt")


def test_it_never_writes_through_a_folder_that_became_a_symlink(project):
    project.shell("rm src/deep/c.txt")
    (outside := project.root / "outside").mkdir()
    (project.project / "src/deep").rmdir()
    (project.project / "src/deep").symlink_to(outside)
    assert "has become a symlink" in project.failure("undo", "--yes")
    assert os.listdir(outside) == []


@pytest.mark.parametrize("survivors", range(3))
def test_an_undo_that_was_killed_can_be_finished(project, monkeypatch, survivors):
    before, write, written = project.tree(), disk.write_atomically, []
    project.shell("rm -r src; echo new | tee src a.txt new.txt")

    def dying(path, *arguments, **options):
        if len(written) == survivors:
            path.with_name(".audit-0123456789ab.tmp").write_text("half")
            raise SystemExit(137)
        written.append(write(path, *arguments, **options))

    with monkeypatch.context() as patch:
        patch.setattr(disk, "write_atomically", dying)
        project.audit("undo", "--yes", code=137)
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_an_undo_can_be_taken_back_and_done_again(project):
    before = project.tree()
    project.shell("mv src app; echo new > a.txt")
    after = project.tree()
    (id,) = re.findall(r"undo-\w+", project.audit("undo", "--yes").stderr)
    project.audit("undo", "--call", id, "--yes")
    assert project.tree() == after
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_an_abbreviated_option_saves_the_whole_folder(project):
    project.write("src/deep/a.txt", "a")
    before = project.tree()
    project.shell("rm --recur src")
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_a_file_keeps_its_attributes(project):
    """An ACL is one. Without it, the file's group would get the rights of its mask."""
    path = project.project / "a.txt"
    try:
        os.setxattr(path, "user.origin", b"kept")
    except (AttributeError, OSError):
        pytest.skip("this file system has no attributes")
    project.write_by_tool("a.txt", "new")
    project.audit("undo", "--yes")
    assert (path.read_text(), os.getxattr(path, "user.origin")) == ("alpha a.txt\n", b"kept")
