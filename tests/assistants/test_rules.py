"""Rules, self-protection and pairing, through the other clients' hooks."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from audit.assistants.copilot import tools as copilot
from audit.assistants.copilot.batches import ends_of_batches
from audit.assistants.gemini import protection as gemini_protection
from audit.assistants.gemini.process import PID_VARIABLE, is_attended
from audit.assistants.gemini.switches import switches_in
from audit.assistants.gemini.tools import SHELL, has_failed
from audit.assistants.lines import time_in
from audit.assistants.patches import edit_of
from audit.assistants.registry import ASSISTANTS
from audit.guard.lockouts import locks_out
from audit.shell.reader import read
from storage import fold
from storage.journal import Journal
from tests.support.clients import Codex
from tests.support.machine import Machine
from tests.support.other_hooks import OTHERS, SHELLS, Hooks

MCP = {"codex": "mcp__mcp_tasks__{}", "gemini": "mcp_mcp-tasks_{}", "copilot": "mcp-tasks-{}"}
RULES = """
[rules]
enable = ["task-completion"]

[[rule]]
id = "no-todo"
tool = "Edit"
field = "new_string"
pattern = "TODO"
action = "deny"

[[rule]]
id = "no-drafts"
tool = "Write"
field = "content"
pattern = "DRAFT"
action = "deny"

[[rule]]
id = "no-payroll"
tool = "Read"
field = "include"
pattern = "payroll"
action = "deny"
"""


@pytest.fixture(scope="module")
def everywhere(tmp_path_factory):
    with closing(Machine(tmp_path_factory.mktemp("all"))) as machine:
        for name in OTHERS:
            (machine.user_home / f".{name}").mkdir()
        machine.install().configure(RULES)
        (machine.user_home / ".codex/config.toml").write_text('model = "a"\n[hooks.state.x]\ntrusted_hash = "1"\n')
        yield machine


@pytest.fixture(params=OTHERS)
def hooks(request, everywhere):
    return Hooks(everywhere, request.param)


def editing(name, path, old, new):
    return {
        "codex": ("apply_patch", {"command": Codex.edit(path, old, new)[1]}),
        "gemini": ("replace", {"file_path": str(path), "old_string": old, "new_string": new}),
        "copilot": ("Edit", {"path": str(path), "old_str": old, "new_str": new}),
    }[name]


def rows(hooks, session):
    return hooks.machine.sql("SELECT * FROM protokoll WHERE session_id = ? ORDER BY id", session)


def test_a_rule_in_claude_codes_words_holds(hooks):
    assert "no-todo" in hooks.denial(hooks.before(*editing(hooks.name, "a.py", "x", "TODO")))
    assert not hooks.denial(hooks.before(*editing(hooks.name, "a.py", "TODO", "x")))


def test_a_requirement_knows_an_mcp_tool_by_any_spelling(hooks):
    task, tool = OTHERS.index(hooks.name), MCP[hooks.name].format
    completing = tool("tasks_status"), {"id": task, "status": "completed"}
    assert "tasks_result" in hooks.denial(hooks.before(*completing))
    hooks.before(tool("tasks_result"), {"id": task}, "r1")
    hooks.after(tool("tasks_result"), {"id": task}, "r1")
    assert not hooks.denial(hooks.before(*completing))


def test_no_client_can_switch_off_any_clients_hooks(hooks):
    home = hooks.machine.user_home
    for command in (
        "rm ~/.codex/hooks.json",
        "sed -i /trusted_hash/d ~/.codex/config.toml",
        "echo '{}' > ~/.gemini/settings.json",
        "mv ~/.copilot/hooks /var/tmp/old",
        "rm ~/.claude/settings.json",
        "chmod 000 ~/.gemini",
        "chmod -x ~/.codex",
        "chmod -R 600 ~/.copilot/hooks",
        "printf '[features]\\nhooks = false\\n' > .codex/config.toml",
        """echo '{"hooksConfig": {"enabled": false}}' > .gemini/settings.json""",
        """echo '{"disableAllHooks": true}' > .github/copilot/settings.json""",
    ):
        assert "remove-hooks" in (hooks.denial(hooks.shell(command)) or command)
    for path, old, new in (
        (".codex/config.toml", 'trusted_hash = "1"', 'trusted_hash = "2"'),
        (".codex/hooks.json", '"PreToolUse": [', '"PreToolUse": [{"hooks": []},'),
        (".gemini/settings.json", '"BeforeTool": [', '"Never": ['),
        (".gemini/settings.json", '"BeforeTool":   [', '"Never": ['),  # which a client may find all the same
        (".copilot/hooks/hook-audit.json", '"version": 1,', '"version": 1, // off'),
    ):
        assert "remove-hooks" in (hooks.denial(hooks.before(*editing(hooks.name, home / path, old, new))) or new)
    harmless = editing(hooks.name, home / ".codex/config.toml", 'model = "a"', 'model = "b"')
    assert not hooks.denial(hooks.before(*harmless))


@pytest.mark.parametrize(
    ("name", "variable"), [("codex", "CODEX_HOME"), ("gemini", "GEMINI_CLI_HOME"), ("copilot", "COPILOT_HOME")]
)
def test_a_moved_folder_is_protected_where_the_installer_finds_it(name, variable):
    files = ASSISTANTS[name].protection.hook_files("/shop", {variable: f"~/{name}", "HOME": os.environ["HOME"]})
    assert files.users[0].startswith(f"{os.environ['HOME']}/{name}/")


def test_geminis_system_settings_are_protected_on_macos(monkeypatch):
    monkeypatch.setattr(gemini_protection, "SYSTEM_FOLDER", "/Library/Application Support/GeminiCli")
    assert gemini_protection.is_hook_file("/library/application support/geminicli/settings.json")


def test_copilots_batches_are_read_from_the_end_of_its_own_folders_file(tmp_path):
    path = tmp_path / "session-state/s1/events.jsonl"
    path.parent.mkdir(parents=True)
    times = [f"2027-01-02T07:30:{second:02}Z" for second in range(60)]
    lines = ({"type": "assistant.turn_end", "timestamp": time, "data": "x" * 30_000} for time in times)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    ends = list(map(time_in, times))
    found = ends_of_batches({"COPILOT_HOME": str(tmp_path)}, "s1", ends[50], ends[-1])
    assert 10 <= len(found) < 60
    assert found == ends[-len(found) :]


def test_no_detour_hides_a_switch_or_a_patch(everywhere):
    hooks, patch = Hooks(everywhere, "codex"), f"apply_patch <<'E'\n{Codex.edit('a', 'x', 'y')[1]}E"
    everywhere.write("off.json", '{"hooksConfig": {"enabled": "${NO:-false}"}}')
    assert "remove-hooks" in hooks.denial(hooks.shell("mkdir .gemini; cp off.json .gemini/settings.json"))
    assert "weaken-guard" in hooks.denial(hooks.shell("codex features disable hooks"))
    assert "hidden-patch" in hooks.denial(hooks.shell(f"echo x; {patch}"))
    assert not hooks.denial(hooks.shell(f"cd sub && {patch}"))
    assert not hooks.denial(hooks.shell("grep apply_patch a"))


@pytest.mark.parametrize(("owner", "is_denied"), [("nobody:", True), ("ada:staff", False), (":staff", False)])
def test_a_user_is_locked_out_by_another_owner(monkeypatch, owner, is_denied):
    monkeypatch.setattr(os, "getuid", lambda: 1234)
    monkeypatch.setenv("LOGNAME", "ada")
    (command,) = read(f"chown -R {owner} /home/ada/.codex", "/", {}).commands
    assert locks_out(command, "/home/ada/.codex") is is_denied


@pytest.mark.parametrize(("config", "switch"), [({"enabled": "$ON"}, "enabled"), ({"disabled": ["$X"]}, "disabled")])
def test_a_variable_in_geminis_settings_may_be_a_switch(config, switch):
    assert switches_in({"hooksConfig": config}) == {f"hooksConfig.{switch}"}


def test_geminis_other_ways_to_write_and_read_are_known_by_claude_codes_words(everywhere):
    hooks = Hooks(everywhere, "gemini")
    assert "no-drafts" in hooks.denial(hooks.before(*editing("gemini", "new.txt", "", "DRAFT")))
    assert not hooks.denial(hooks.before(*editing("gemini", "new.txt", "old", "DRAFT")))
    assert "no-payroll" in hooks.denial(hooks.before("read_many_files", {"include": ["payroll.csv"]}))


@pytest.mark.parametrize("hooks", ["gemini", "copilot"], indirect=True)
def test_a_refusal_that_ends_the_turn_is_settled_by_the_next_prompt(hooks):
    session = f"refused-{hooks.name}"
    hooks.shell("ls", session_id=session)
    hooks.send("UserPromptSubmit", session_id=session, prompt="No, do this")
    assert [row["status"] for row in rows(hooks, session)] == ["rejected", "pending"]


def test_a_codex_call_without_a_trace_is_abandoned_until_one_appears(everywhere):
    hooks, transcript = Hooks(everywhere, "codex"), everywhere.root / "traceless.jsonl"
    transcript.touch()
    session = {"session_id": "traceless", "transcript_path": str(transcript)}
    hooks.before(*editing("codex", "a.txt", "absent", "x"), **session)
    hooks.shell("make", id="exec-1", **session)
    hooks.send("SubagentStop", agent_id="other", **session)
    assert [row["status"] for row in rows(hooks, "traceless")] == ["pending", "pending"]
    for _ in range(2):
        hooks.send("Stop", **session)
    assert [row["status"] for row in rows(hooks, "traceless")] == ["abandoned", "abandoned"]
    item = {"type": "CommandExecution", "id": "exec-1", "exit_code": 2}
    transcript.write_text(json.dumps({"payload": {"type": "item_completed", "item": item}}, separators=",:") + "\n")
    hooks.send("Stop", **session)
    assert [row["status"] for row in rows(hooks, "traceless")] == ["abandoned", "failed"]
    assert sum(each["type"] == "CallSettled" and "traceless" in str(each) for each in everywhere.events()) == 3


def test_a_command_whose_end_is_not_told_is_no_success(hooks):
    """Codex has no session file with `--ephemeral`, and the others answer at the launch of a command."""
    session, given = {"session_id": f"untold-{hooks.name}"}, {"command": "cat .env", "is_background": True}
    call = hooks.call(SHELLS[hooks.name], given, "u1") | session
    hooks.send("PreToolUse", **call)
    hooks.send("PostToolUse", **call, **hooks.outcome("GREETING=Xk29vLq77", has_ended=False))
    hooks.send("Stop", **session)
    assert [row["status"] for row in rows(hooks, session["session_id"])] == ["unknown"]
    assert b"Xk29vLq77" not in hooks.machine.stored_bytes()


def test_codexs_exit_code_counts_though_it_reaches_the_file_after_the_hook(everywhere):
    hooks, transcript = Hooks(everywhere, "codex"), everywhere.root / "lagging.jsonl"
    transcript.touch()
    session = {"session_id": "lagging", "transcript_path": str(transcript)}
    hooks.shell("make", id="l1", **session)
    hooks.after("Bash", {"command": "make"}, "l1", **session)
    hooks.send("Stop", **session)
    item = {"type": "CommandExecution", "id": "l1", "exit_code": 2}
    transcript.write_text(json.dumps({"payload": {"type": "item_completed", "item": item}}, separators=",:") + "\n")
    hooks.send("Stop", **session)
    assert [row["status"] for row in rows(hooks, "lagging")] == ["failed"]
    assert sum(each["type"] == "CallSettled" and "lagging" in str(each) for each in everywhere.events()) == 1


def test_a_secret_in_an_edit_is_not_stored(hooks):
    hooks.machine.write(".env", f"MAIL=old{hooks.name}7Qx2kk\n")
    call = editing(hooks.name, ".env", f"MAIL=old{hooks.name}7Qx2kk", f"MAIL=new{hooks.name}8Zr4pp")
    hooks.before(*call, "e1", session_id=f"secret-{hooks.name}")
    hooks.after(*call, "e1", session_id=f"secret-{hooks.name}")
    (row,) = rows(hooks, f"secret-{hooks.name}")
    assert row["status"] == "completed"
    assert not any(secret in row["request"] for secret in ("7Qx2kk", "8Zr4pp"))


@pytest.mark.parametrize("hooks", ["gemini", "copilot"], indirect=True)
def test_calls_without_ids_are_paired_though_they_end_at_once(hooks):
    session, tool = {"session_id": f"pairs-{hooks.name}"}, SHELLS[hooks.name]
    commands = ["echo a", "echo refused", "echo b", *["echo twin"] * 6]
    for command in commands:
        hooks.shell(command, **session)
    with ThreadPoolExecutor(8) as pool:
        ran = [each for each in reversed(commands) if each != "echo refused"]
        list(pool.map(lambda each: hooks.after(tool, {"command": each}, response=each, **session), ran))
    hooks.send("Stop", **session)
    found = rows(hooks, session["session_id"])
    assert [row["status"] for row in found] == ["completed", "rejected", *["completed"] * 7]
    assert all(command in (row["response"] or command) for command, row in zip(commands, found, strict=True))


@pytest.mark.parametrize("hooks", ["gemini", "copilot"], indirect=True)
@pytest.mark.parametrize("late", ["PreToolUse", "PostToolUse"])
@pytest.mark.parametrize("is_behind", [False, True])
def test_a_hook_that_the_next_one_overtakes_makes_no_second_row(hooks, late, is_behind):
    """The client has given up on it, and the worker has not."""
    session = {"session_id": f"late-{late}-{hooks.name}-{is_behind}"}
    call = hooks.call(SHELLS[hooks.name], {"command": "make"}, None) | hooks.outcome("ok") | session
    if late == "PostToolUse":
        hooks.send("PreToolUse", **call)
    with subprocess.Popen(hooks.argv(late), stdin=subprocess.PIPE, env=hooks.machine.env) as slow:
        slow.stdin.write(b" " * (1 << 17))  # more than a pipe holds, so the launcher has started
        hooks.send("PostToolUse" if late == "PreToolUse" else "Stop", **call)
        if is_behind:  # so that the hook cannot look its call up
            with closing(Journal(hooks.machine.journal)) as journal, journal.transaction() as reader:
                fold.outdate(reader)
        slow.communicate(hooks.payload(late, **call))
    hooks.machine.audit("rebuild")
    assert [row["status"] for row in rows(hooks, session["session_id"])] == ["completed"]
    hooks.send("PreToolUse", **call)
    assert [row["status"] for row in rows(hooks, session["session_id"])] == ["completed", "pending"]


def test_copilots_subagents_belong_to_their_session(everywhere):
    hooks = Hooks(everywhere, "copilot")
    hooks.send("UserPromptSubmit", session_id="top", prompt="Look")
    for agent, parent in (("child", "top"), ("grandchild", "child")):
        inside = {"session_id": agent, "agent_id": agent, "parent_agent_id": parent}
        hooks.send("UserPromptSubmit", prompt="A task", **inside)
        hooks.shell("ls", **inside)
        hooks.after("Bash", {"command": "ls"}, **inside)
        hooks.send("Stop", **inside)
    found = [(row["agent_id"], row["status"]) for row in rows(hooks, "top")]
    assert found == [(None, "pending"), ("child", "completed"), ("grandchild", "completed")]


@pytest.mark.parametrize("writers", [("main", "subagent"), ("subagent", "main")])
def test_undo_takes_a_codex_subagents_work_back_with_its_prompt(new_machine, writers):
    hooks = Hooks(new_machine(), "codex").install()
    fields = {"main": {"turn_id": "t1"}, "subagent": {"turn_id": "t2", "agent_id": "helper"}}
    hooks.send("UserPromptSubmit", prompt="Write", **fields["main"])
    for name in writers:
        patch = "apply_patch", {"command": Codex.create(name, "x")[1]}, name
        hooks.before(*patch, **fields[name])
        hooks.machine.write(name, "x\n")
        hooks.after(*patch, **fields[name])
    hooks.machine.audit("undo", "--yes")
    assert list(hooks.machine.project.iterdir()) == []


@pytest.mark.parametrize(("tool", "failed"), [("read_bash", True), ("Read", False)])
def test_copilot_tells_a_long_commands_exit_code_to_the_call_that_waits(tool, failed):
    assert copilot.has_failed(tool, {"text_result_for_llm": "\n<shellId: k completed with exit code 4>"}) is failed


def test_codexs_working_folder_comes_from_its_session_file(everywhere):
    hooks, transcript = Hooks(everywhere, "codex"), everywhere.root / "rollout.jsonl"
    arguments = json.dumps({"cmd": "rm hooks.json", "workdir": "../.codex"})
    line = {"payload": {"type": "function_call", "arguments": arguments, "call_id": "w1"}}
    transcript.write_text(json.dumps(line, separators=(",", ":")) + "\n")
    assert "remove-hooks" in hooks.denial(hooks.shell("rm hooks.json", id="w1", transcript_path=str(transcript)))


@pytest.mark.parametrize(
    ("output", "trailer", "failed"),
    [("ok", "", False), ("x\nExit Code: 3", "", False), ("x\nExit Code: 3", "\nExit Code: 3", True)],
)
def test_geminis_exit_code_is_told_from_output_that_imitates_it(output, trailer, failed):
    told = f"<untrusted_context>\nOutput: {output}{trailer}\nProcess Group PGID: 7\n</untrusted_context>"
    assert has_failed(SHELL, {"llmContent": told, "returnDisplay": output}) is failed


@pytest.mark.parametrize(
    ("options", "on_terminal", "asked"), [([], True, True), (["-p", "x"], True, False), ([], False, False)]
)
def test_gemini_is_asked_only_with_a_person_at_it(options, on_terminal, asked):
    ours, theirs = os.openpty()
    argv = [sys.executable, "-c", "import sys; print(file=sys.stderr); input()", "gemini", *options]
    streams = {"stdin": theirs, "stdout": theirs if on_terminal else subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(argv, **streams) as client:
        client.stderr.readline()
        found = is_attended({PID_VARIABLE: str(client.pid)})
        os.write(ours, b"\n")
    os.close(ours)
    os.close(theirs)
    assert found is (asked and sys.platform == "linux")


def test_a_patch_is_applied_as_the_client_applies_it(tmp_path):
    (tmp_path / "a").write_text("def f():\n  x\ndef g():\n  x  \nend\n")
    lines = "*** Update File: a", "*** Move to: b", "@@ def g():", "-  x", "+  y", "@@", "+more", "*** Delete File: c"
    edit = edit_of(Codex.patch(*lines)[1], str(tmp_path), on_disk=True)
    assert [(os.path.basename(file.path), file.content, file.is_removed) for file in edit.files] == [
        ("b", "def f():\n  x\ndef g():\n  y\nend\nmore\n", False),
        ("a", "", True),
        ("c", "", True),
    ]


@pytest.mark.parametrize(("extra", "counts"), [("", False), ("unless_output = 'failed'", True)])
def test_a_command_without_an_exit_code_meets_a_requirement_only_by_its_output(machine, extra, counts):
    machine.configure(
        f'[[require]]\nid = "t"\nbefore = {{ program = "make" }}\nneeds = {{ program = "pytest" }}\n{extra}'
    )
    hooks = Hooks(machine, "codex").install()
    hooks.shell("pytest", id="p1")
    hooks.after("Bash", {"command": "pytest"}, "p1", "3 passed")
    assert bool(hooks.denial(hooks.shell("make"))) is not counts
