"""Commands of two sessions run at once, and the mirror cannot tell which of them wrote a file."""

import random
from itertools import permutations

import pytest

from audit.hook import recording
from storage.clock import now_us

TOOL = {"command": "./tool"}


def begin(project, session):
    project.before("Bash", TOOL, session, session=session)


def end(project, session):
    project.after("Bash", TOOL, session, session=session)


def held_back(monkeypatch, hook):
    """The hook has looked at the files, and its event reaches the journal only when the result is called."""
    waiting = []
    with monkeypatch.context() as patched:
        patched.setattr(recording, "store", waiting.append)
        hook()
    return lambda: recording.store(*waiting)


@pytest.mark.parametrize("ends", list(permutations(["one", "other"])))
@pytest.mark.parametrize("undone", ["one", "other"])
def test_one_change_has_its_versions_once_and_is_a_conflict_for_each(project, ends, undone):
    begin(project, "one")
    begin(project, "other")
    project.write("a.txt", "new")
    for session in ends:
        end(project, session)
    assert project.versions("a.txt") == [b"alpha a.txt\n", b"new"]
    assert "at the same time" in project.failure("undo", "--yes", "--call", undone)
    project.audit("undo", "--yes", "--force", "--call", undone)
    assert project.run("cat a.txt") == "alpha a.txt\n"


def test_a_call_that_begins_on_a_half_written_file_adds_no_version(project):
    begin(project, "writer")
    project.write("new", "")
    begin(project, "other")
    project.write("new", "whole")
    end(project, "writer")
    end(project, "other")
    assert project.versions("new") == [b"whole"]
    assert "+whole" in project.audit("diff", "--call", "other").stdout


def test_a_half_written_file_that_is_journaled_late_is_not_the_latest_version(project, monkeypatch):
    begin(project, "writer")
    begin(project, "other")
    project.write("new", "")
    store = held_back(monkeypatch, lambda: end(project, "other"))
    project.write("new", "whole")
    end(project, "writer")
    store()
    assert project.versions("new") == [b"whole"]


def test_what_a_long_call_found_has_a_version_though_another_ended_first(project):
    begin(project, "long")
    project.write("a.txt", "by the long one")
    begin(project, "short")
    project.write("a.txt", "by either")
    end(project, "short")
    end(project, "long")
    assert b"alpha a.txt\n" in project.versions("a.txt")
    assert project.versions("a.txt")[-1] == b"by either"


def test_a_call_whose_beginning_is_journaled_late_does_not_own_the_others_work(project, monkeypatch):
    begin(project, "writer")
    store = held_back(monkeypatch, lambda: begin(project, "other"))
    project.write("a.txt", "new")
    end(project, "writer")
    store()
    end(project, "other")
    assert project.versions("a.txt") == [b"alpha a.txt\n", b"new"]
    assert "at the same time" in project.failure("undo", "--yes", "--call", "other")


def test_a_file_that_goes_back_has_a_new_version_though_the_clock_went_back_too(project, monkeypatch):
    for session, text, hours in (("one", "new", 1), ("other", "alpha a.txt\n", 0)):
        project.clock = lambda ahead=hours * 3600 * 10**6: now_us() + ahead
        monkeypatch.setattr("audit.files.attribution.now_us", project.clock)
        monkeypatch.setattr("audit.files.journaling.now_us", project.clock)
        begin(project, session)
        project.write("a.txt", text)
        end(project, session)
    assert project.versions("a.txt") == [b"alpha a.txt\n", b"new", b"alpha a.txt\n"]
    project.audit("undo", "--yes", "--call", "other")


def test_the_history_tells_once_that_a_file_came_and_went(project):
    for lines in ("echo x > new", "rm new"):
        for session in ("one", "other"):
            project.before("Bash", TOOL, lines, session=session)
        project.run(lines)
        for session in ("one", "other"):
            project.after("Bash", TOOL, lines, session=session)
    said = project.audit("history", "new").stdout
    assert (said.count("recreated"), said.count("deleted")) == (0, 1)


@pytest.mark.parametrize("seed", range(12))
def test_no_order_of_hooks_doubles_a_version(project, monkeypatch, seed):
    def hook(send, session):
        store = held_back(monkeypatch, lambda: send(project, session))
        yield
        yield store()

    def call(session, *texts):
        yield from hook(begin, session)
        yield from (project.write("new", text) for text in texts)
        yield from hook(end, session)

    rng, over = random.Random(seed), object()
    running = [call("writer", "", "half", "whole"), *map(call, "abc")]
    while running:
        if next(chosen := rng.choice(running), over) is over:
            running.remove(chosen)
    versions = project.versions("new")
    assert (versions[-1], len(versions)) == (b"whole", len(set(versions)))
