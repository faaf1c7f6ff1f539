"""Hook calls become events, and events become rows."""

import json

import pytest

from tests.support.transcripts import Transcript

LS = {"command": "ls"}


def test_a_call_is_one_row_with_its_request_stored_once(machine):
    machine.call("Bash", {"command": "echo zebra"}, {"stdout": "x" * 400}, ms=7)
    (row,) = machine.rows()
    assert json.loads(row["request"]) == {
        "event": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "echo zebra"},
    }
    assert json.loads(row["response"]) == {"tool_response": {"stdout": "x" * 400}}
    assert (row["status"], row["tool_ms"], row["project"]) == ("completed", 7, str(machine.project))
    assert (row["tokens_input"], row["tokens_output"]) == (len(row["request"]) // 4, len(row["response"]) // 4)
    assert len(machine.sql("SELECT 1 FROM contents WHERE INSTR(data, CAST('zebra' AS BLOB))")) == 1


def test_tokens_are_estimated_before_truncation(machine):
    machine.prompt("wörd " * 20_000)
    (row,) = machine.rows()
    assert len(row["request"]) < 10_100
    assert row["tokens_input"] == (100_000 + len('{"event":"UserPromptSubmit","prompt":""}')) // 4


def test_export_gives_each_payload_back_with_unknown_fields_and_events(machine):
    sent = [
        machine.payload("UserPromptSubmit", prompt="Größe?", novelty={"a": [1, None]}),
        machine.payload("PreToolUse", tool_name="Bash", tool_input=LS, tool_use_id="a"),
        machine.payload(
            "PostToolUseFailure", tool_name="Bash", tool_input=LS, tool_use_id="a", error="no", is_interrupt=False
        ),
        machine.payload("Stop", last_assistant_message="Done.", stop_hook_active=False),
        machine.payload("SomethingNew", big=10**30),
    ]
    for payload in sent:
        machine.send("Stop", json.dumps(payload).encode())
    events = machine.events()[2:]
    assert [event["payload"] for event in events] == sent
    assert [event["type"] for event in events] == [payload["hook_event_name"] for payload in sent]


def test_a_batch_keeps_only_what_is_new(machine):
    machine.bash("ls", id="ran")
    machine.after("Bash", LS, "ran")
    machine.bash("ls", id="refused")
    calls = [
        {"tool_name": "Bash", "tool_input": LS, "tool_use_id": id, "tool_response": f"said of {id}"}
        for id in ("ran", "refused", "invalid")
    ]
    machine.hook("PostToolBatch", tool_calls=calls)
    assert machine.statuses() == ["completed", "rejected", "rejected"]
    assert machine.events()[-1]["payload"]["tool_calls"] == [{"tool_name": "Bash", "tool_use_id": "ran"}, *calls[1:]]


def test_a_permission_request_finds_its_call_by_input(machine):
    for command in ("echo a", "echo b"):
        machine.bash(command)
    machine.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "echo b"})
    assert [row["needed_permission"] for row in machine.sql("SELECT * FROM calls")] == [0, 1]


def test_calls_without_an_id_pair_on_their_input(machine):
    for command in ("a", "b", "b"):
        machine.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    machine.hook("PostToolUse", tool_name="Bash", tool_input={"command": "b"}, tool_response="ok")
    assert machine.statuses() == ["pending", "completed", "pending"]


def test_the_last_stop_of_a_turn_answers_all_its_prompts(machine):
    machine.prompt("earlier")
    machine.stop("Old.")
    machine.prompt("one")
    machine.prompt("two")
    machine.stop("First.")
    machine.stop("Final.", again=True)
    machine.prompt("three")
    machine.hook("StopFailure", error="overloaded")
    answers = [(row["status"], json.loads(row["response"]).popitem()[1]) for row in machine.rows()]
    assert answers == [
        ("completed", "Old."),
        ("completed", "Final."),
        ("completed", "Final."),
        ("failed", "overloaded"),
    ]


def test_a_resume_abandons_what_a_crashed_client_left_open(machine):
    machine.bash("sleep 99")
    machine.hook("SessionStart", source="compact")
    assert machine.statuses() == ["pending"]
    machine.hook("SessionStart", source="resume")
    assert machine.statuses() == ["abandoned"]


def test_the_project_is_where_the_session_started(machine):
    del machine.env["CLAUDE_PROJECT_DIR"]
    machine.hook("SessionStart", source="startup")
    machine.bash("ls", cwd="/elsewhere")
    assert machine.rows()[0]["project"] == str(machine.project)


@pytest.mark.parametrize("data", [b"", b"[1]", b"\xff{", b'{"a": ' * 5000, b"DB_PASS=Zk81hqLm2xPw"], ids=range(5))
def test_input_that_is_no_object_is_recorded_and_told(machine, data):
    reply = machine.send("PreToolUse", data)
    assert reply.decision == "pass"
    assert "no JSON object" in reply.to_user
    assert "unreadable" in machine.events()[-1]["payload"]
    assert b"Zk81hqLm2xPw" not in machine.stored_bytes()


def test_nesting_beyond_pythons_limit_is_folded(machine):
    payload = json.dumps(machine.payload("PreToolUse", tool_name="X", tool_use_id="a", tool_input={"deep": "?"}))
    machine.send("PreToolUse", payload.replace('"?"', "[" * 50_000 + "]" * 50_000).encode())
    assert machine.sql("SELECT JSON_VALID(request) AS valid, tool_name FROM protokoll") == [
        {"valid": 1, "tool_name": "X"}
    ]


def test_an_oversized_call_asks_and_keeps_its_ids(machine):
    assert machine.before("Write", {"content": "x" * (65 << 20)}, "big").decision == "ask"
    assert [(row["tool_name"], row["tool_use_id"], row["rule"]) for row in machine.rows()] == [
        ("Write", "big", "oversized")
    ]
    assert machine.events()[-1]["facts"]["oversized"] > 64 << 20


def test_an_edit_of_a_secret_file_does_not_bring_the_rest_of_it_along(machine):
    def edit(name, line):
        given = {"file_path": f"/srv/{name}", "old_string": "DEBUG=1", "new_string": "DEBUG=0"}
        patch = [{"lines": [f" {line}", "-DEBUG=1", "+DEBUG=0"]}]
        return given, {"filePath": given["file_path"], "originalFile": f"{line}\nDEBUG=1\n", "structuredPatch": patch}

    machine.call("Edit", *edit(".env", "DOOR=private-one"))
    machine.call("Edit", *edit("app.ini", "DOOR=public"))
    given, response = edit(".env", "DOOR=private-two")
    Transcript(machine.claude, "old").call("Edit", given, toolUseResult=response).save()
    machine.audit("import")
    exported = machine.audit("export").stdout
    assert ["DEBUG=0" in row["request"] for row in machine.rows()] == [True] * 3
    assert ("DOOR=private" in exported, "DOOR=public" in exported) == (False, True)
