import re
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.config.loading import load
from audit.system import background
from audit.workflow import evidence, evidence_index
from storage.errors import Failure

MANUAL = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/workflow.md").read_text(), re.DOTALL)


def example(id):
    return next(block for block in MANUAL if f'id = "{id}"' in block)


def index(desk):
    desk.index_evidence()


def push(desk, **fields):
    return desk.bash("cd app && git -C . push origin main", **fields).decision


def test_the_tests_ran_since_the_last_edit_before_a_push(desk):
    desk.configure(example("tests-before-push"))
    assert push(desk) == "pass"
    desk.shell("pytest")
    desk.write_by_tool("a.py", "1")
    reply = desk.bash("git push")
    assert reply.decision == "deny"
    assert (
        "`pytest` or `python* -m pytest` or `make test` in this project since the last file change"
        in reply.to_assistant
    )
    assert desk.bash("git commit -m push").decision == desk.bash("echo git push").decision == "pass"
    desk.shell("timeout 60 make -s test", session="another")
    assert push(desk) == "pass"
    desk.shell("echo 2 > a.py", effect=lambda: desk.write("a.py", "2"))
    assert push(desk) == push(desk, session="tomorrow") == "deny"


@pytest.mark.parametrize(
    ("given", "options"),
    [
        ({"command": "pytest"}, {"error": "Exit code 1"}),
        ({"command": "pytest | tail"}, {"response": {"stdout": "...\n2 failed, 39 passed"}}),
        ({"command": "pytest", "run_in_background": True}, {}),
        ({"command": "pytest"}, {"response": {"stdout": "", "backgroundTaskId": "b161gudl3"}}),
        ({"command": "pytest"}, {"response": {"stdout": "....", "interrupted": True}}),
        ({"command": "nohup pytest >/dev/null 2>&1 &"}, {}),
        ({"command": "pytest & echo $!"}, {}),
        ({"command": "pytest --version"}, {}),
        ({"command": "pytest --collect-only"}, {}),
        ({"command": "make -n test"}, {}),
        ({"command": "echo pytest"}, {}),
        ({"command": "make lint"}, {}),
        (["pytest"], {}),
    ],
)
def test_what_is_no_successful_test_run(desk, given, options):
    desk.configure(example("tests-before-push"))
    desk.write_by_tool("a.py", "1")
    desk.call("Bash", given, **options)
    assert push(desk) == "deny"


def test_a_monitor_is_answered_before_its_command_ends(desk):
    desk.configure(example("tests-before-push"))
    desk.write_by_tool("a.py", "1")
    desk.call("Monitor", {"command": "pytest"})
    assert push(desk) == "deny"


@pytest.mark.parametrize("command", ["./serve & pytest", "pytest 2>&1", "pytest && echo ok", "uv run pytest -k 'a &'"])
def test_what_is_a_successful_test_run(desk, command):
    desk.configure(example("tests-before-push"))
    desk.write_by_tool("a.py", "1")
    desk.shell(command, "41 passed")
    assert push(desk) == "pass"


def test_a_run_that_writes_its_own_log_counts(desk):
    desk.configure(example("tests-before-push"))
    desk.shell("pytest > test.log", effect=lambda: desk.write("test.log", "41 passed"))
    assert desk.sql("SELECT * FROM last_changes")
    assert push(desk) == "pass"


def test_an_edit_during_the_run_needs_another_run(desk):
    desk.configure(example("tests-before-push"))
    desk.shell("pytest", effect=lambda: desk.write_by_tool("a.py", "1", agent_id="helper"))
    assert push(desk) == "deny"


def test_another_project_neither_helps_nor_hinders(desk):
    desk.configure(example("tests-before-push"))
    desk.write_by_tool("a.py", "1")
    desk.env["CLAUDE_PROJECT_DIR"] = "/srv/other"
    assert push(desk, session="other") == "pass"
    desk.shell("pytest", session="other")
    assert push(desk) == "deny"


def test_the_tests_ran_before_a_stop_and_nobody_is_trapped(desk):
    desk.configure(example("tests-before-stop"))
    assert desk.stop().decision == "pass"
    desk.write_by_tool("a.py", "1")
    desk.shell("pytest", session="another")
    desk.shell("pytest | tail", "2 failed, 39 passed")
    reply = desk.stop()
    assert reply.decision == "deny"
    assert reply.to_assistant.startswith("Blocked:")
    assert reply.to_assistant.endswith("Run pytest, and fix what fails.")
    assert desk.stop(again=True).decision == desk.stop(session="another").decision == "pass"
    desk.shell(".venv/bin/python3 -m pytest -q")
    assert desk.stop().decision == "pass"


def test_equal_fields_fill_the_message(desk):
    desk.call("mcp__deploy__staging", {"version": "1.4"}, session="yesterday")
    desk.configure(example("staging-first"))
    assert desk.before("mcp__deploy__production", {"version": "1.4"}).decision == "pass"
    assert 'Deploy "1.5" to staging' in desk.before("mcp__deploy__production", {"version": "1.5"}).to_assistant


def test_equal_fields_may_have_other_names(desk):
    desk.configure(example("result-first"))
    desk.call("mcp__tracker__add_result", {"ticket_id": 1, "id": 2})
    decisions = [desk.before("mcp__tracker__set_state", {"id": id, "state": "Done"}).decision for id in (1, 2)]
    assert decisions == ["pass", "deny"]


@pytest.mark.parametrize("version", ["x" * 20_000, "https://bot:K7wq2Lx9zz@git.example.org/app", "half \ud83d"])
def test_a_value_that_recording_alters_still_equals_itself(desk, version):
    desk.configure(example("staging-first"))
    assert desk.before("mcp__deploy__production", {"version": version}).decision == "deny"
    desk.call("mcp__deploy__staging", {"version": version})
    assert desk.before("mcp__deploy__production", {"version": version}).decision == "pass"


@pytest.mark.parametrize(("action", "decision"), [("ask", "ask"), ("warn", "pass")])
def test_milder_actions(desk, action, decision):
    desk.configure(f'{example("staging-first")}action = "{action}"\n')
    reply = desk.before("mcp__deploy__production", {"version": 2})
    assert (reply.decision, "Deploy 2" in reply.to_assistant) == (decision, True)


def test_one_requirement_can_be_disabled(desk):
    desk.configure(example("staging-first") + '[rules]\ndisable = ["staging-first"]\n')
    assert desk.before("mcp__deploy__production", {"version": 2}).decision == "pass"


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ('before = "stop"\nneeds = { tool = "Read" }', 'line 3, `require.before`: write "Stop"'),
        ('before = "Stop"\nneeds = []', "line 4, `require.needs`: name the earlier call"),
        ('before = "Stop"\nneeds = { progam = "x" }', "did you mean `program`"),
        ('before = "Stop"\nneeds = [{ progam = "x" }]', "did you mean `program`"),
        ('before = "Stop"\nneeds = { tool = "Read" }\nequal = ["id"]', "a Stop has no fields"),
        ('before = "Stop"\nneeds = { tool = "Read" }\naction = "ask"', "nobody can be asked"),
        ('before = "Stop"\nneeds = { tool = "Read" }\nscope = "sesion"', "did you mean `session`"),
        ('before = "Stop"\nneeds = { tool = "Read" }\nunless_output = "("', "line 5, `require.unless_output`"),
    ],
)
def test_a_wrong_requirement_is_explained(desk, lines, problem):
    desk.configure(f'[[require]]\nid = "x"\n{lines}\n')
    with pytest.raises(Failure, match=re.escape(problem)):
        load(desk.home.config_file)


def test_an_edited_requirement_does_not_use_its_old_index(desk):
    desk.call("mcp__deploy__staging", {"version": 2})
    desk.configure(example("staging-first"))
    index(desk)
    desk.configure(example("staging-first").replace("deploy__staging", "deploy__canary"))
    assert desk.before("mcp__deploy__production", {"version": 2}).decision == "deny"
    index(desk)
    assert desk.sql("SELECT * FROM evidence") == []


def test_turns_keep_the_index_up(desk):
    desk.configure(example("staging-first"))
    for version in range(20):
        desk.call("mcp__deploy__staging", {"version": version})
    desk.hook("PostToolBatch", tool_calls=[])
    assert len(desk.sql("SELECT * FROM evidence")) == 20


@pytest.mark.parametrize(
    "occasion",
    [lambda desk: desk.prompt("Deploy it."), lambda desk: desk.before("mcp__deploy__production", {"version": 3})],
)
def test_a_long_stretch_is_indexed_by_a_process_of_its_own(desk, monkeypatch, occasion):
    monkeypatch.setattr(evidence_index, "MOST_EVENTS", 1)
    started, detach = [], background.detach
    monkeypatch.setattr(background, "detach", lambda *arguments: started.append(detach(*arguments)) or started[-1])
    desk.call("mcp__deploy__staging", {"version": 2})
    desk.configure(example("staging-first"))
    occasion(desk)
    assert [process.wait() for process in started] == [0]
    assert len(desk.sql("SELECT * FROM evidence")) == 1


STEPS = st.tuples(st.sampled_from(["test", "fail", "edit", "index", "rebuild"]), st.sampled_from("ab"))


@settings(max_examples=25)
@given(steps=st.lists(STEPS, max_size=10), scope=st.sampled_from(["session", "project", "all"]))
def test_the_answer_is_the_same_however_far_the_index_has_got(new_desk, monkeypatch, steps, scope):
    for module in (evidence, evidence_index):
        monkeypatch.setattr(module, "STRIDE", 3)
    with new_desk() as desk:
        desk.configure(example("tests-before-stop").replace('"session"', f'"{scope}"'))
        untested, edited = set(), set()
        for step, session in steps:
            affected = {session} if scope == "session" else {"a", "b"}
            if step == "edit":
                desk.write_by_tool("a.py", str(time.time()), session=session)
                untested, edited = untested | affected, edited | affected
            elif step in ("test", "fail"):
                desk.shell("pytest", error="Exit code 1" if step == "fail" else None, session=session)
                untested = untested - affected if step == "test" else untested | (affected & edited)
            else:
                index(desk) if step == "index" else desk.writer.rebuild()
            assert {each for each in "ab" if desk.stop(session=each).decision == "deny"} == untested


def test_a_hidden_exit_status_counts_only_where_the_output_decides(desk):
    desk.configure(example("tests-before-push"))
    desk.write_by_tool("a.py", "1")
    desk.shell("pytest | tail", "41 passed")
    assert "hides its exit status" in desk.bash("git push").to_assistant
    desk.configure(example("tests-before-push") + "unless_output = 'failed'")
    assert push(desk) == "pass"


@pytest.mark.parametrize("is_indexed", [False, True])
def test_the_latest_run_decides(desk, is_indexed):
    desk.configure(example("tests-before-push"))
    desk.write_by_tool("a.py", "1")
    for error, decision in ((None, "pass"), ("Exit code 1", "deny"), (None, "pass")):
        desk.call("Bash", {"command": "pytest"}, error=error)
        if is_indexed:
            index(desk)
        assert push(desk) == decision


def test_an_undo_is_a_change_and_a_push_is_found_in_a_task(machine):
    machine.configure(example("tests-before-push"))
    machine.write("Makefile", "release:\n\tgit push\n")
    machine.prompt("Mend it.")
    machine.write_by_tool("a.py", "1")
    machine.call("Bash", {"command": "pytest"})
    assert machine.bash("make release").decision == "pass"
    machine.audit("undo", "a.py", "--yes", code=None)
    assert machine.bash("make release").decision == "deny"
