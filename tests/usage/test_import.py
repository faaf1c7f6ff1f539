"""Prompts and calls from transcripts."""

import json
import os
import signal
from datetime import UTC, datetime, timedelta

import pytest

from audit.assistants.registry import DEFAULT
from audit.usage import imported
from audit.usage.unread import unread
from storage.clock import now_us
from tests.support.transcripts import TOKENS, Transcript, make_history, new_id, usage
from tests.support.waiting import eventually


def texts(rows, column="request"):
    return [json.loads(row[column] or "null") for row in rows]


def test_rows_have_their_own_times_and_outcomes(desk):
    main = desk.transcript().prompt("Fix it")
    main.call("Bash", {"command": "ls"}, toolUseResult={"stdout": "a"}, seconds=2.5)
    main.call("Bash", {"command": "false"}, [{"type": "text", "text": "Exit code 1"}], error=True)
    main.call("Edit", {}, "<tool_use_error>String not found</tool_use_error>", error=True)
    main.call("Bash", {"command": "id"}, "needs approval", error=True, toolDenialKind="user-rejected")
    desk.read(main.use("Read", {}, "never-answered").respond(None, "Fixed."))
    rows = desk.rows()
    assert [row["status"] for row in rows] == ["completed", "completed", "failed", "rejected", "rejected", "abandoned"]
    assert texts(rows[:3], "response") == [
        {"last_assistant_message": "Fixed."},
        {"tool_response": {"stdout": "a"}},
        {"error": "Exit code 1"},
    ]
    assert texts(rows)[1] == {"event": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    expected = {
        "timestamp": "2026-03-02 10:00:02.000000",
        "duration_ms": 2500,
        "source": "import",
        "project": "/srv/shop",
    }
    assert rows[1].items() >= expected.items()


def test_only_what_the_user_typed_is_a_prompt(desk):
    main = desk.transcript().prompt("note", isMeta=True).prompt("summary", isCompactSummary=True)
    main.prompt("<command-name>/clear</command-name>").prompt("<local-command-stdout>ok</local-command-stdout>")
    main.prompt([{"type": "image"}, {"type": "text", "text": "What is this?"}]).prompt("[Request interrupted by user]")
    main.prompt("Hello").respond(None, "API Error: 529", model="<synthetic>", isApiErrorMessage=True)
    desk.read(main, main.subagent("a").prompt("a task").respond())
    found = [(json.loads(row["request"])["prompt"], row["status"]) for row in desk.rows()]
    assert found == [("What is this?", "abandoned"), ("Hello", "failed")]


def test_imported_text_is_redacted(desk):
    desk.home.config_file.write_text('[redact]\npatterns = ["ACME-[0-9]+"]')
    main = desk.transcript().prompt("use ACME-4711").call("Bash", {"command": "mysql -pK7wq2Lx9"}, "DB_PASS=Zx81hqLm2")
    desk.read(main.respond(None, "Logged in with ACME-4711"))
    stored = b"".join(path.read_bytes() for path in desk.home.data.glob("journal.db*"))
    assert b"Logged in with" in stored
    assert not [secret for secret in (b"ACME-4711", b"K7wq2Lx9", b"Zx81hqLm2") if secret in stored]


def test_a_fork_that_is_read_first_leaves_its_copies_to_their_session(desk):
    parent = desk.transcript("parent").prompt("one").call("Read", {}, used=usage(output=1)).respond()
    desk.read(parent.fork("fork", names_origin=True).prompt("two").respond(usage(output=20)))
    desk.read(parent)
    assert [row["session_id"] for row in desk.rows()] == ["parent", "parent", "fork"]
    assert desk.figure(by="session") == {"parent": 1, "fork": 20}


def test_a_running_call_is_pending_then_abandoned_and_still_completed(desk, monkeypatch):
    main = desk.transcript(at=datetime.now(UTC)).prompt("Wait").use("Bash", {"command": "make"}, "t1")
    statuses = []
    for step in (
        main.save,
        lambda: monkeypatch.setattr(imported, "now_us", lambda: now_us() + 10**10),
        lambda: main.result("t1").respond(),
    ):
        step()
        desk.read(main)
        statuses.append([row["status"] for row in desk.rows()])
    assert statuses == [["pending"] * 2, ["abandoned"] * 2, ["completed"] * 2]


def test_what_was_erased_does_not_come_back(desk):
    main = desk.transcript().prompt("private").call("Read", {}).use("Read", {}, "open")
    desk.read(main)
    with desk.journal.transaction() as reader:
        reader.db.execute("DELETE FROM contents")
    desk.read(main.result("open"), main.fork("fork"))
    assert (len(desk.rows()), desk.rows("contents")) == (3, [])


def test_since_the_install_leaves_the_past_to_a_full_import(desk):
    main = desk.transcript().prompt("old").respond(usage(output=1))
    main.now = datetime.now(UTC)
    desk.read(main.prompt("new").respond(usage(output=20)).total(21), since_install=True)
    assert (len(desk.rows()), desk.figure()) == (1, 20)
    desk.read()
    assert (len(desk.rows()), desk.figure()) == (2, 21)


def test_files_that_are_no_transcripts_are_left_alone(desk):
    main = desk.transcript().prompt("Hello").save()
    os.mkfifo(main.path.with_name("pipe.jsonl"))
    main.path.with_name("folder.jsonl").mkdir()
    main.path.with_name("gone.jsonl").symlink_to("nowhere")
    main.path.with_name("loop").symlink_to(main.path.parent)
    (desk.claude / "history.jsonl").write_text("not a transcript\n")
    summary = desk.read()
    assert (summary.prompts, summary.skipped_lines, summary.problems) == (1, 0, [])


@pytest.mark.parametrize("prompt_id", ["p1", new_id(), None])
def test_nothing_that_a_hook_recorded_is_added(machine, prompt_id):
    machine.prompt("Look", prompt_id=prompt_id)
    machine.before("Read", {}, "t1")
    recorded = machine.rows()
    main = Transcript(machine.claude, "s1", machine.project).prompt("Look", prompt_id).call("Read", {}, id="t1")
    main.respond().save()
    fork = main.fork("fork")
    fork.lines[0]["promptId"] = "the fork's"
    machine.audit("import")
    fork.prompt("Look").save()
    assert "Imported 1 prompt, 0 tool calls" in machine.audit("import").stdout
    assert machine.rows()[:-1] == recorded


@pytest.mark.parametrize("calls", [2, 99, 150])
def test_a_fork_in_the_same_import_adds_no_prompt_that_a_hook_recorded(machine, calls):
    machine.prompt("Look", prompt_id="p1")
    main = Transcript(machine.claude, "s1", machine.project).prompt("Look", "p1")
    for _ in range(calls):
        main.call("Read", {})
    main.respond().save()
    os.utime(main.path, (0, 1))
    main.fork("fork").save()
    assert f"Imported 0 prompts, {calls} tool calls" in machine.audit("import").stdout


def test_an_unfinished_line_is_not_unread_until_it_may_be_whole(desk):
    transcript = desk.transcript().prompt("First")
    desk.read(transcript)
    line = json.dumps(transcript.prompt("Second").lines[-1]).encode()
    transcript.write(line[:20])
    assert not list(unread(desk.journal.reader(), DEFAULT, [str(transcript.path)], "all"))
    transcript.write(line[20:])
    assert desk.read().prompts == 1


def test_an_import_that_is_killed_goes_on_and_leaves_no_process(machine):
    truth = make_history(machine.claude, 30)
    with machine.start("import") as process:
        assert eventually(lambda: machine.sql("SELECT 1 FROM calls LIMIT 1"))
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=30)  # its processes hold these pipes for as long as they live
    for process in [machine.start("import"), machine.start("import")]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    totals = machine.json("report", "--by", "month")["totals"]
    assert {name: totals[name] for name in (*TOKENS, "calls")} == truth
    assert "Nothing new" in machine.audit("import").stdout
    machine.audit("verify")


def test_the_command_says_what_it_found(machine, tmp_path):
    assert "no transcripts" in machine.audit("import").stdout
    assert "is no folder" in machine.failure("import", tmp_path / "absent")
    Transcript(tmp_path, at=datetime.now(UTC) - timedelta(1)).call("Bash", {"command": "ls"}).save().write(b"{\n")
    assert "Skipped 1 unreadable line." in machine.audit("import", tmp_path).stdout
    assert machine.events()[2]["payload"] == {
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
        "tool_response": "ok",
    }


def test_a_file_that_repeats_its_own_past_adds_it_once(desk):
    main = desk.transcript().prompt("one").call("Read", {}).respond()
    main.lines += main.fork("resumed").lines
    summary = desk.read(main)
    assert (summary.prompts, summary.calls, len(desk.rows())) == (1, 1, 2)
