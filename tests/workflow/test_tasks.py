import json
import socket

import pytest

from audit.app.workflow_health import examine_workflow
from storage.call_facts import ids_of

STATUS, RESULT = "mcp__mcp-tasks__tasks_status", "mcp__mcp-tasks__tasks_result"


def complete(machine, id, status="completed"):
    return machine.before(STATUS, {"id": id, "status": status})


def test_a_task_needs_a_successful_result_of_its_own(desk):
    assert complete(desk, 425).decision == "pass"
    desk.enable("task-completion")
    desk.call(RESULT, {"id": 4250})
    desk.call(RESULT, {"id": 425}, error="the server is down")
    desk.call(RESULT, {"id": 425}, [{"type": "text", "text": '{"success": false}'}])
    desk.call(RESULT, {"id": 425}, {"structuredContent": {"ok": False}})
    desk.before(RESULT, {"id": 425})
    reply = complete(desk, 425, "COMPLETED")
    assert reply.decision == "deny"
    assert 'tasks_result(id=425, response="…", executor="claude", executor_type="claude")' in reply.to_assistant
    desk.call(RESULT, {"id": "425"}, session="yesterday")
    assert complete(desk, 425).decision == "pass"


@pytest.mark.parametrize("status", ["in_progress", "not completed", "", None, 1, True, ["completed"], {"a": 1}])
def test_other_states_pass(desk, status):
    desk.enable("task-completion")
    assert complete(desk, 425, status).body == {}


@pytest.mark.parametrize("given", [{"status": "completed"}, {"id": None, "status": "completed"}, [425], "425", None])
def test_no_id_passes(desk, given):
    desk.enable("task-completion")
    assert desk.before(STATUS, given).body == {}


@pytest.mark.parametrize(
    ("id", "same"),
    [
        (0, "0"),
        (425.0, 425),
        (" 425", 425),
        (10**30, str(10**30)),
        ("T-ü", "T-ü"),
        (False, False),
        ([1], [1]),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        (1.5, "1.5"),
        (10**400, 10**400),
    ],
)
def test_ids_of_any_type(desk, id, same):
    desk.enable("task-completion")
    desk.call(RESULT, {"id": 10**30 + 1})
    assert complete(desk, id).decision == "deny"
    desk.call(RESULT, {"id": same})
    assert complete(desk, id).decision == "pass"


def test_only_small_numbers_with_the_name_of_an_id_become_facts():
    given = {"id": "425", "task_id": 7, "pin": 1234, "client_id": "s3cret", "a_id": True, "b_id": "007", "c_id": 10**15}
    assert ids_of(given | {"d_id": "٤٢", "free text, name_id": 1}) == {"id": 425, "task_id": 7}


def test_a_result_outlives_its_text_and_the_index_forgets_what_is_erased(desk):
    desk.enable("task-completion")
    desk.call(RESULT, {"id": 7, "response": "done"})
    desk.call(RESULT, {"id": "a secret name", "response": "done"})
    desk.index_evidence()
    desk.close()
    desk.audit("prune", "--before", "2999-01-01", "--yes")
    assert desk.sql("SELECT * FROM evidence") == []
    assert [complete(desk, id).decision for id in (7, 8, "a secret name")] == ["pass", "deny", "deny"]


def test_an_imported_result_counts(desk):
    common = {"sessionId": "old", "cwd": str(desk.project), "timestamp": "2025-03-01T10:00:00.000Z"}
    blocks = {
        "assistant": {"type": "tool_use", "id": "toolu_old", "name": RESULT, "input": {"id": 7}},
        "user": {"type": "tool_result", "tool_use_id": "toolu_old", "content": "saved"},
    }
    lines = [
        common | {"type": role, "uuid": role, "message": {"id": "msg_1", "role": role, "content": [block]}}
        for role, block in blocks.items()
    ]
    desk.transcripts.mkdir(parents=True)
    (desk.transcripts / "old.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    desk.audit("import")
    desk.enable("task-completion")
    assert [complete(desk, id).decision for id in (7, 8)] == ["pass", "deny"]


@pytest.mark.parametrize("database", ["sqlite", "mariadb"], indirect=True)
def test_a_result_on_the_server_counts(machine, database, monkeypatch):
    machine.configure("[task_completion]\n")
    database.sql("CREATE TABLE tasks (id INT)")
    assert complete(machine, 7).decision == "deny"
    monkeypatch.setenv("AUDIT_SERVER_URL", database.url)
    assert "the journal alone decides" in next(examine_workflow(machine.home))[1]
    database.sql("CREATE TABLE task_results (task_id INT)")
    database.sql("INSERT INTO task_results VALUES (7), (0)")
    ids = 7, "7", 8, "8 OR 1=1", "7 dwarfs", "text", [7], "half \ud83d"
    assert [complete(machine, id).decision for id in ids] == ["pass"] * 2 + ["deny"] * 6
    machine.configure("[task_completion]\ncheck_server = false\n")
    assert complete(machine, 7).decision == "deny"


@pytest.mark.parametrize("is_listening", [True, False], ids=["silent", "down"])
def test_without_an_answer_from_the_server_the_call_passes_with_a_warning(desk, is_listening):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if is_listening:
            server.listen()
        desk.configure(f'[task_completion]\n[server]\nurl = "mysql://u:h0rse@127.0.0.1:{server.getsockname()[1]}/db"\n')
        reply = complete(desk, 7)
    assert reply.decision == "pass"
    assert "tasks_result" in reply.to_assistant
    assert "127.0.0.1" in reply.to_user
    assert "h0rse" not in str(reply)
