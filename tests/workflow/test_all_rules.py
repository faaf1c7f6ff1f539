import json
import re
import threading
import time

import pytest

from audit.app.workflow_health import examine_workflow
from audit.rules import context
from storage.disk import file_lock
from storage.event import NewEvent

STATUS, RESULT = "mcp__mcp-tasks__tasks_status", "mcp__mcp-tasks__tasks_result"
COMPLETE = {"id": 425, "status": "completed"}
RULES = """
[rules]
enable = ["task-completion", "direct-db", "loops"]
[delivery_gate]
disk_block_gb = 9e9
[[require]]
id = "tested"
before = "Stop"
needs = { program = "pytest" }
since_change = true
scope = "%s"
"""
# `fold` has one row; the other two are a subquery and a constant row.
HARMLESS_SCAN = re.compile(r"SCAN (fold|\(?subquery|SUBQUERY|CONSTANT|\d+ CONSTANT)")


@pytest.mark.parametrize("scope", ["session", "project", "all"])
def test_every_query_of_the_rules_uses_an_index(desk, scope):
    for _ in range(3):
        desk.shell("make", error="Exit code 2")
    desk.configure(RULES % scope)
    db, statements = desk.writer.reader().db, []
    db.set_trace_callback(statements.append)
    assert desk.bash("make").decision == "ask"
    desk.write_by_tool("a.py", "1")
    assert desk.before(STATUS, COMPLETE).decision == desk.stop().decision == "deny"
    db.set_trace_callback(None)

    ours = re.compile(r"\s*SELECT.*\b(evidence|evidence_cursors|edits|last_changes|verdicts|calls)\b", re.DOTALL)
    steps = {row[3] for sql in statements if ours.match(sql) for row in db.execute(f"EXPLAIN QUERY PLAN {sql}")}
    searched = {step.split()[1] for step in steps if step.startswith("SEARCH")}
    assert searched >= {"evidence", "evidence_cursors", "edits", "last_changes", "verdicts", "calls"}
    assert [step for step in steps if ("SCAN" in step and not HARMLESS_SCAN.match(step)) or "AUTOMATIC" in step] == []


def test_once_indexed_a_longer_history_costs_no_more(desk):
    desk.configure(RULES % "all")

    def work_of_a_miss(results):
        for id in results:
            desk.call(RESULT, {"id": id}, session=f"old{id}")
        desk.index_evidence()
        db, instructions = desk.writer.reader().db, []
        db.set_progress_handler(lambda: instructions.append(1), 1)
        assert desk.before(STATUS, COMPLETE).decision == "deny"
        db.set_progress_handler(None, 1)
        return len(instructions)

    assert work_of_a_miss(range(3)) * 1.1 > work_of_a_miss(range(3, 100))


def test_with_an_unreadable_journal_these_rules_pass_and_the_guard_holds(machine):
    machine.configure(RULES % "all")
    machine.close()
    machine.journal.write_bytes(b"not a database" * 1000)
    for reply, group in ((machine.before(STATUS, COMPLETE), "task-completion"), (machine.stop(), "delivery-gate")):
        assert (reply.decision, f"{group} was skipped" in reply.to_user) == ("pass", True)
    assert machine.bash("zpool destroy tank").decision == machine.bash("mysql shop").decision == "deny"


def test_the_commands_know_these_rules(machine):
    machine.configure(RULES % "session")
    machine.write_by_tool("a.py", "1")
    listed = machine.audit("rules", "--format", "json").stdout
    assert all(name in listed for name in ("task-completion", "direct-db", "loops", "disk-full", "tested"))

    def check(code, payload):
        return machine.audit("check", "--payload", "-", stdin=json.dumps(payload), code=code).stdout

    assert "tasks_result" in check(1, {"tool_name": STATUS, "tool_input": COMPLETE})
    machine.call(RESULT, {"id": 425})
    check(0, {"tool_name": STATUS, "tool_input": COMPLETE})
    assert "tested" in check(1, machine.payload("Stop"))
    assert "GB" in machine.stop().to_assistant, "a check uses up no block"


def test_a_rule_waits_for_an_earlier_hook_that_is_slow_to_fold(desk, monkeypatch):
    def fold_slowly():
        with file_lock(desk.journal.with_name("journal.lock"), 10):
            is_folding.set()
            time.sleep(0.5)

    monkeypatch.setattr(context, "FOLD_PATIENCE", 60)
    desk.configure(RULES % "session")
    desk.prompt("Finish the task")
    desk.writer.append(NewEvent("Notification"), folds=False)
    is_folding = threading.Event()
    threading.Thread(target=fold_slowly).start()
    is_folding.wait()
    assert desk.before(STATUS, COMPLETE).decision == "deny"


def test_doctor(desk, monkeypatch):
    monkeypatch.setenv("HOME", str(desk.user_home))
    assert list(examine_workflow(desk.home)) == []
    desk.configure(RULES % "session")
    desk.call(RESULT, {"id": 425})
    (disk, memory, *requirements) = examine_workflow(desk.home)
    assert (disk[0], "disk_block_gb" in disk[1]) == ("problem", True)
    assert (memory[0], "no memory folder" in memory[1]) == ("note", True)
    assert requirements == [
        ("note", "tested: the journal holds no successful `pytest` yet"),
        ("ok", "task-completion: the journal holds calls of the kind that it needs"),
    ]
