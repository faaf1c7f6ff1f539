import os
import time
from datetime import datetime
from pathlib import Path

import pytest

from audit.config.loading import load
from audit.workflow import excuses, gate
from storage.clock import microseconds
from storage.errors import Failure

LIBRARIES = ["growth-log/2027/a.md", "decisions/log.md", "output-index.md", "ratings-tracker.md"]
LIBRARIES.append("tooling_capabilities.md")
GATE = "[delivery_gate]\n"
LABELLED = Path(__file__).with_name("excuses.txt").read_text().splitlines()  # model-labelled: + is an excuse


@pytest.fixture(autouse=True)
def free_gb(desk, monkeypatch):
    desk.configure(GATE)
    free = [500]
    monkeypatch.setattr(gate, "free_gb", lambda: free[0])
    return free


def notes(folder, fresh, modified=None):
    for name in LIBRARIES:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("notes")
        os.utime(path, ((modified or time.time()) if name in fresh else 10**9,) * 2)


def work(desk, edits=3, **fields):
    for number in range(edits):
        desk.write_by_tool(f"{number}.txt", "x", **fields)


def outcome(reply):
    return "block" if reply.decision == "deny" else "warn" if reply.to_user else "quiet"


@pytest.mark.parametrize(
    ("edits", "fresh", "settings", "expected"),
    [
        (2, [], "", "quiet"),
        (3, LIBRARIES, "", "quiet"),
        (3, LIBRARIES[:3], "", "warn"),
        (3, LIBRARIES[:2], "", "block"),
        (3, LIBRARIES[1:], "", "block"),
        (3, LIBRARIES[4:], "max_stale = 4\nrequired = []", "warn"),
        (3, [], "max_stale = 4\nrequired = []", "block"),
        (1, [], "complex_edits = 1", "block"),
        (3, [], "libraries = []", "quiet"),
        (3, [], "libraries = ['missing.md']", "warn"),
        (3, [], "[rules]\ndisable = ['learning-missing']", "warn"),
    ],
)
def test_complex_work_wants_fresh_libraries(desk, edits, fresh, settings, expected):
    desk.configure(GATE + settings)
    notes(desk.transcripts / "memory", fresh)
    work(desk, edits)
    assert outcome(desk.stop(session="another")) == "quiet"
    assert outcome(desk.stop()) == expected
    assert desk.stop(again=True).decision == "pass"
    assert outcome(desk.stop()) == ("block" if expected == "block" else "quiet")


def test_a_block_names_the_stale_libraries_and_the_least_to_do(desk):
    notes(desk.transcripts / "memory", ["output-index.md"])
    work(desk)
    text = desk.stop().to_assistant
    assert text.startswith("Blocked:")
    assert "today: growth-log/, decisions/log.md, ratings-tracker.md, tooling_capabilities.md." in text
    assert "into growth-log/ and at least 1 of the others" in text


def test_shell_edits_and_subagents_count_and_failed_edits_do_not(desk):
    notes(desk.transcripts / "memory", [])
    desk.shell("echo 1 | tee a b c", effect=lambda: [desk.write(name, "1") for name in "abc"])
    desk.write_by_tool("d", "1", agent_id="helper")
    desk.call("Write", {"file_path": "/proc/e", "content": "1"}, error="denied")
    desk.shell("sed -i s/x/y/ a")
    assert outcome(desk.stop()) == "quiet"
    desk.write_by_tool("node_modules/f", "1")
    assert outcome(desk.stop()) == "block"


def test_without_a_memory_folder_it_only_warns_once(desk):
    work(desk)
    assert f"no memory folder {desk.transcripts}/memory" in desk.stop().to_user
    assert outcome(desk.stop()) == "quiet"


@pytest.mark.parametrize(("setting", "folder"), [("~/notes", "notes"), ("docs/notes", "shop/docs/notes")])
def test_the_memory_folder_can_be_chosen(desk, setting, folder):
    desk.configure(f"{GATE}memory_dir = '{setting}'")
    notes(desk.user_home / folder, LIBRARIES)
    work(desk)
    assert outcome(desk.stop()) == "quiet"


def test_a_library_may_lie_in_the_home_folder(desk):
    desk.configure(GATE + "libraries = ['~/notes/growth-log/']\nrequired = ['~/notes/growth-log']")
    notes(desk.transcripts / "memory", [])
    work(desk)
    assert outcome(desk.stop()) == "block"
    notes(desk.user_home / "notes", LIBRARIES)
    assert outcome(desk.stop()) == "quiet"


def test_a_session_below_a_repository_uses_its_memory(desk):
    desk.write(".git/HEAD", "")
    desk.env["CLAUDE_PROJECT_DIR"] = str(desk.project / "api")
    notes(desk.transcripts / "memory", [])
    work(desk)
    assert outcome(desk.stop(transcript_path="")) == "block"


@pytest.mark.parametrize(("zone", "expected"), [("UTC0", "quiet"), ("CET-1", "block")])
def test_today_is_the_local_day(desk, zone, expected):
    now = datetime.fromisoformat("2027-01-05T23:30Z")
    desk.env["TZ"], desk.clock = zone, lambda: microseconds(now)
    notes(desk.transcripts / "memory", LIBRARIES, now.timestamp() - 3600)
    work(desk)
    assert outcome(desk.stop()) == expected


def test_the_disk_warns_once_and_blocks_once(desk, free_gb):
    outcomes = []
    for free_gb[0] in (50, 49.9, 15):
        outcomes.append(outcome(desk.stop()))
    assert outcomes == ["quiet", "warn", "quiet"]
    free_gb[0] = 14.2
    assert desk.stop(again=True).decision == "pass"
    text = desk.stop().to_assistant
    assert text.startswith("Blocked: only 14.2 GB are free")
    assert "threshold of 15 GB" in text
    assert [outcome(desk.stop(session=session)) for session in ("s1", "s2", "s2")] == ["quiet", "block", "quiet"]


def test_what_was_only_observed_is_said_when_the_gate_is_enforced(desk, free_gb):
    free_gb[0] = 1
    desk.configure(GATE + "[rules]\nmode = 'observe'")
    assert outcome(desk.stop()) == "quiet"
    desk.configure(GATE)
    assert outcome(desk.stop()) == "block"


def test_an_excuse_is_quoted_once_and_never_blocks(desk):
    reply = desk.stop("Done.\nI'll skip the tests for now.")
    assert (outcome(reply), "skip the tests for now" in reply.to_user) == ("warn", True)
    assert outcome(desk.stop("That is a pre-existing bug.")) == "quiet"


@pytest.mark.parametrize("text", [None, 5, ["skip the tests for now"], "half \ud83d", "```\nskip tests for now\n```"])
def test_other_closing_messages_are_quiet(desk, text):
    assert outcome(desk.stop(text)) == "quiet"


@pytest.mark.parametrize("line", LABELLED)
def test_built_in_excuses(line):
    assert bool(excuses.find(line[2:], None)) == (line[0] == "+")


def test_own_excuses_replace_the_built_in_ones(desk):
    desk.configure(GATE + "excuses = ['should (probably )?work']")
    assert outcome(desk.stop("I'll skip the tests for now.")) == "quiet"
    assert '"Should work"' in desk.stop("Should work now.").to_user


@pytest.mark.parametrize(
    ("line", "problem"),
    [("required = ['growthlog']", "did you mean `growth-log`"), ("excuses = ['(']", "RE2"), ("max_stale = -1", ">= 0")],
)
def test_wrong_settings_are_explained(desk, line, problem):
    desk.configure(GATE + line)
    with pytest.raises(Failure, match=f"line 2.*{problem}"):
        load(desk.home.config_file)
