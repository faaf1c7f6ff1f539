"""What the plan of an undo says, and that its advice works. What runs here stays in the scratch folder."""

import re

import pytest

from tests.files.test_looking import REFUSED
from tests.support.tools import program


@pytest.fixture
def repository(project):
    program("git")
    project.run("git init -qb main; git add -A; git commit -qm one; git clone -q --bare . ../origin.git")
    project.run("git remote add origin ../origin.git; git fetch -q; git branch -qu origin/main")
    return project


def plan(desk, *options):
    return desk.audit("undo", "--dry-run", *options).stdout


def follow_the_advice(desk, said):
    for command in re.findall("to revert it: (.*)", said):
        desk.run(f"export GIT_EDITOR=true; {command}")


def test_looking_at_a_server_stops_no_undo(project):
    project.write_by_tool("a.txt", "new")
    project.prompt("why is it broken?")
    project.call("Bash", {"command": "ssh web1 'nginx -t; sudo systemctl status nginx | head'; docker ps"})
    project.call("Bash", {"command": "ssh web2 systemctl reload nginx"}, error=REFUSED)
    assert plan(project).split()[-2:] == ["restore", "a.txt"]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("ssh web1 systemctl reload nginx", 0),
        ("systemctl -H web1 reload nginx", 0),
        ("ssh web1 curl -X POST localhost/jobs", 0),
        ("ssh web1 'nginx -T > all.conf'", 1),
        ("sftp -b - web1 <<E\nput a.txt\nE", 1),
    ],
)
def test_changes_elsewhere_are_named_and_lost_files_are_no_success(project, command, code):
    project.write_by_tool("a.txt", "new")
    project.call("Bash", {"command": command})
    done = project.audit("undo", "--yes", code=code)
    assert re.search(r"by hand (in files )?on other machines:\n +3 .*web1", done.stdout)
    assert "Git" not in done.stdout + done.stderr


def test_a_download_is_no_leftover(project):
    project.call("Bash", {"command": "scp db1:/my.cnf ."}, effect=lambda: project.write("my.cnf", "x"))
    assert "scp" not in plan(project)


@pytest.mark.parametrize(
    ("lines", "name"),
    [(["mv a.txt x"], "x"), (["mv a.txt x", "mv x y", "echo more >> y"], "y"), (["mv lib app"], "app")],
)
def test_the_new_name_of_a_file_brings_the_old_one_back(project, lines, name):
    before = project.tree()
    for line in lines:
        project.shell(line)
    assert "was moved from" in project.audit("undo", name, "--yes").stdout
    assert project.tree() == before


@pytest.mark.parametrize("start", ["git switch -q feature", "git switch -q --detach feature"])
@pytest.mark.parametrize(
    "line", ["git switch -q main", "git switch -q twin", "git switch -q main; echo 1 > a.txt; git commit -qm a a.txt"]
)
def test_after_a_switch_of_branches_one_command_completes_the_undo(repository, start, line):
    repository.run("git switch -qc feature; mkdir new; echo x > new/feat.py; git add -A; git commit -qm two")
    repository.run(f"git branch twin; {start}; echo uncommitted >> b.txt")
    git = "git status -sb; git rev-parse HEAD; git show-ref"
    before = repository.tree(), repository.run(git)
    repository.shell(line)
    said = repository.audit("undo", "--yes", code=1 if "twin" in line else 0).stdout
    assert "after the undo" in said
    follow_the_advice(repository, said)
    assert (repository.tree(), repository.run(git)) == before


@pytest.mark.parametrize(
    "lines",
    [
        ["echo 1 > a.txt; git commit -qam a", "git push -q", "echo 2 > a.txt; git commit -qam b && git push -q"],
        ["echo 1 > a.txt; git commit -qam a", "git push -q", "echo 2 > a.txt; git commit -qam b"],
        ["git switch -qc feature", "echo 1 > a.txt; git commit -qam a"],
        ["git switch -qc feature; echo 1 > a.txt; git commit -qam a"],
        ["echo 1 > a.txt; git commit -qam a; git switch -qc feature"],
        ["echo 1 > a.txt; git commit -qam a", "git push -q", "git switch -qc feature"],
        ["git mv a.txt moved.txt"],
    ],
)
def test_the_ways_back_work_in_their_order(repository, lines):
    before = repository.tree()
    for line in lines:
        repository.shell(line)
    said = plan(repository)
    assert said.count("git commit") == " ".join(lines).count("git commit")
    if "BEFORE the undo" in said:
        follow_the_advice(repository, said)
    repository.audit("undo", "--yes")
    if "BEFORE the undo" not in said:
        follow_the_advice(repository, said)
    assert repository.tree() == before
    assert repository.run("git status -sb; git branch") == "## main...origin/main\n* main\n"


def test_a_commit_that_a_later_prompt_pushed_is_not_reset(repository):
    repository.shell("echo 1 > a.txt; git commit -qam a")
    repository.prompt("push")
    repository.shell("git push -q")
    assert re.findall(r"to revert it: git (\w+)", plan(repository, "--call", 1)) == ["revert"]


def test_nothing_is_left_after_a_prompt_with_a_commit(repository):
    repository.write_by_tool("a.txt", "new")
    repository.shell("git commit -qam a")
    assert "git commit" not in plan(repository, "a.txt")
    repository.audit("undo", "--yes")
    assert repository.failure("undo", "--yes").startswith("nothing is left to undo;")


def test_every_plan_has_a_heading(project):
    project.shell("rm a.txt")
    assert re.match(r"Call 2, .*: Bash rm a.txt\n", plan(project, "--call", 2))
    assert plan(project, "--session", "s1").startswith("Session s1\n")
    assert plan(project, "--since", "1h").startswith("This project since 2")
    (id,) = re.findall(r"undo-\w+", project.audit("undo", "--yes").stderr)
    assert id in plan(project, "--call", id).splitlines()[0]


def test_near_misses_are_pointed_the_way(project):
    project.write_by_tool("a.txt", "new")
    project.write_by_tool("b.txt", "new", session="s2")
    assert "`audit undo --call 2`" in project.failure("undo", 2)
    assert "audit undo --call" in project.failure("redo")
    assert "s1, s2" in project.failure("undo", "--session", "s")


def test_a_path_needs_no_project_around(project):
    path = project.project / "a.txt"
    project.write_by_tool("a.txt", "new")
    project.project = project.root
    project.audit("undo", path, "--yes")
    assert path.read_text() == "alpha a.txt\n"


def test_history_shows_that_a_file_came_back(project):
    project.shell("rm a.txt; echo new > c.txt")
    assert "c.txt: created" in project.audit("show", 1).stdout
    project.audit("undo", "--yes")
    assert "recreated, by undo-" in project.audit("history", "a.txt").stdout.splitlines()[-1]
    assert "recreated" not in project.audit("history", "c.txt").stdout


def test_the_last_change_includes_the_formatter(project):
    project.write_by_tool("a.txt", "x  =  1\n")
    project.write("a.txt", "x = 1\n")
    project.hook("PostToolBatch", tool_calls=[])
    assert project.audit("diff", "a.txt").stdout.endswith("-alpha a.txt\n+x = 1\n")
    assert [row["note"] for row in project.json("history", "a.txt")] == [None, None, "by a hook or job"]


def test_a_patch_with_secrets_says_so(project):
    project.write_by_tool("a.txt", "new")
    project.write_by_tool(".env", "COLOUR=ultramarine\n")
    assert not project.audit("diff", "--call", 2).stderr
    assert re.search(r"not redacted.*\.env", project.audit("diff", "--call", 1).stderr)


def test_a_commit_that_the_same_call_reset_needs_no_mending(repository):
    repository.shell("echo 1 > a.txt; git commit -qam a; git reset -q HEAD~")
    assert "by hand" not in plan(repository)


def test_a_new_worktree_goes_before_its_branch(repository):
    repository.shell("git worktree add -q -b fix ../fix")
    follow_the_advice(repository, repository.failure("undo", "--yes"))
    assert repository.run("git branch") == "* main\n"


def test_the_first_commit_of_a_new_repository_gets_no_command_that_fails(project):
    program("git")
    project.shell("echo 1 > a.txt; git init -q; git add -A; git commit -qm one")
    said = plan(project)
    assert "the first commit" in said
    assert "to revert it" not in said
