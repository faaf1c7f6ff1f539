"""Commits, pushes and switches outlast an undo, whatever program made them."""

import pytest

from tests.support.desk import REPOSITORY
from tests.support.tools import program


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("git commit -qm nothing", 0),
        ('cd src && bash -c "$RELEASE"', 1),
        ("cd lib && git init -q && git commit -q --allow-empty -m first", 1),
    ],
)
def test_a_commit_counts_if_it_happened_also_in_a_nested_repository(project, line, code):
    program("git")
    project.run(f"(cd src; {REPOSITORY}); {REPOSITORY}")
    project.write_by_tool("good", "keep")
    project.run("git add -A; git commit -qm good")
    project.prompt("commit")
    release = "RELEASE='git commit -q --allow-empty -m two'"
    project.call("Bash", {"command": line}, effect=lambda: project.run(f"{release}; {line}", check=False))
    assert ("git reset" in project.audit("undo", "--yes", code=code).stdout) == bool(code)


def test_a_commit_by_a_script_is_not_passed_over(project):
    program("git")
    project.run(REPOSITORY)
    old = project.run("git rev-parse HEAD")[:10]
    project.write_by_tool("good", "keep")
    project.prompt("release")
    project.script("git add -A; git commit -qm two")
    assert f"git reset {old}" in project.failure("undo", "--yes")
    project.audit("undo", "--yes", "--call", 1)
    assert not (project.project / "good").exists()


@pytest.mark.parametrize(
    ("lines", "way_back"),
    [
        ("git push -q origin main", "git revert {one}..{two} && git push"),
        ("git push -q origin main:fix/new", "git push origin --delete fix/new"),
        ("git tag v1", "git tag -d v1"),
        ("git switch -q side; git merge -q main; git switch -q main", "git branch -f side {one}"),
        ("git worktree add -q ../tree side; cd ../tree; git merge -q main", "git branch -f side {one}"),
        ("git -C ../origin.git branch other main; git -C ../origin.git tag theirs main; git fetch -q; git gc -q", None),
    ],
)
def test_the_refs_that_a_script_moves_are_named(project, lines, way_back):
    program("git")
    project.run(f"{REPOSITORY}; git clone -q --bare . ../origin.git; git remote add origin ../origin.git")
    project.run("git branch side; git fetch -q; git commit -q --allow-empty -m two")
    two, one = (line[:10] for line in project.run("git rev-list main").split())
    project.write_by_tool("good", "keep")
    project.prompt("release")
    project.script(lines)
    done = project.audit("undo", "--yes", code=1 if way_back else 0)
    assert (project.project / "good").exists() == bool(way_back)
    assert not way_back or way_back.format(one=one, two=two) in done.stdout
