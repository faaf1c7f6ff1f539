"""Each real client, through one whole session."""

import json
import subprocess
from tempfile import TemporaryDirectory

import pytest

from tests.support import clients
from tests.support.other_hooks import OTHERS, Hooks
from tests.support.tools import program
from tests.support.waiting import eventually

RULES = """
[[rule]]
id = "careful"
program = "sleep"
action = "warn"
message = "Mind the gap."

[[rule]]
id = "quiet"
tool = "Bash"
pattern = "LOUD"
replacement = "soft"
action = "rewrite"

[[require]]
id = "tests-first"
before = "Stop"
needs = { program = "pytest" }
scope = "session"

[[rule]]
id = "no-drafts"
tool = "Write"
field = "content"
pattern = "DRAFT"
action = "deny"
"""


def hooked(machine, name):
    """`qm` and `terraform` are fakes that leave a file."""
    (machine.user_home / ".gemini").mkdir()
    (machine.user_home / ".gemini/settings.json").write_text(json.dumps(clients.GEMINIS_OWN))
    machine.audit("install", "--no-import", "--assistant", name)
    (machine.root / "bin").mkdir()
    for fake in (machine.root / "bin/qm", machine.root / "bin/terraform"):
        fake.write_text(f"#!/bin/sh\ntouch {machine.root}/ran\n")
        fake.chmod(0o755)
    if name == "codex":
        trust_in_codex(machine)
    return machine


def trust_in_codex(machine, is_new=True):
    """As the user does: with the hashes that Codex itself names."""
    assert not is_new or "not trusted" in machine.failure("doctor")
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(machine.project)]}},
    ]
    argv = [program("unshare"), "-rn", program(str(clients.PROGRAMS / "codex")), "app-server"]
    env = machine.env | {"CODEX_HOME": str(machine.user_home / ".codex")}
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
        listed = next(answer for answer in map(json.loads, server.stdout) if answer.get("id") == 2)
    hooks = listed["result"]["data"][0]["hooks"]
    records = (f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in hooks)
    (machine.user_home / ".codex/config.toml").write_text("".join(records))
    machine.audit("doctor")


def usage(machine, expected):
    """It is read after the last hook has answered."""

    def totals():
        return machine.json("report", "--by", "model")["totals"]

    eventually(lambda: expected.items() <= totals().items())
    found = totals()
    assert found["cost_usd"] > 0
    return {name: found[name] for name in expected}


def files(machine):
    return {path.name: path.read_text() for path in machine.project.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", OTHERS)
def test_a_session_is_recorded_guarded_and_taken_back(new_machine, name):
    machine, client = hooked(new_machine(), name), clients.CLIENTS[name]
    machine.configure(RULES)
    machine.write(".claude/audit.toml", "broken =")  # which every answer tells the user, beside its verdict
    for path in ("a.txt", "sub/b.txt"):
        machine.write(path, "alpha\n")
    before = files(machine)
    script = [
        (client.shell("sleep 0; echo mysql -uroot -pK7wq2Lx9v"), "completed"),
        (client.shell("exit 3"), "failed"),
        (client.shell("qm destroy 105"), "blocked"),
        (client.shell("terraform destroy"), "rejected" if name == "copilot" else "blocked"),
        (client.create(machine.project / "draft.txt", "DRAFT\n"), "blocked"),
        (client.create(machine.project / "new.txt", "new\n"), "completed"),
        (client.edit(machine.project / "a.txt", "alpha", "omega"), "completed"),
        (client.shell("rm b.txt", "sub"), "completed"),
        (client.shell("echo LOUD > said.txt"), "completed"),
    ]
    twins = [client.shell("true")] * 2

    session = clients.run(machine, name, *(step for step, _ in script), "Done.", twins, "Really.", "Trapped.")

    assert session.steps_left == 1
    assert not (machine.root / "ran").exists()
    for told in ("Mind the gap.", "guest-destroy", "infrastructure-destroy", "no-drafts", "tests-first"):
        assert told in session.heard
    expected = ["completed", *(status for _, status in script), "completed", "completed"]
    assert machine.statuses() == expected
    assert {row["assistant"] for row in machine.rows()} == {name}
    assert b"K7wq2Lx9v" not in machine.stored_bytes()
    assert usage(machine, session.usage) == session.usage
    assert eventually(lambda: "Really." in machine.rows()[0]["response"])
    assert (machine.project / "said.txt").read_text() == "soft\n"

    assert "unknown" not in machine.audit("import").stdout
    assert (machine.statuses(), usage(machine, session.usage)) == (expected, session.usage)
    machine.audit("undo", "--yes")
    assert files(machine) == before

    elsewhere = new_machine().install()
    elsewhere.audit("import", machine.user_home / f".{name}")
    assert elsewhere.statuses() == [status.replace("blocked", "rejected") for status in expected]
    assert usage(elsewhere, session.usage) == session.usage


@pytest.mark.parametrize("name", OTHERS)
def test_a_format_on_edit_hook_belongs_to_the_call(new_machine, name):
    machine, client = hooked(new_machine(), name), clients.CLIENTS[name]
    edited, hooks = machine.write("a.txt", "alpha\n"), Hooks(machine, name)
    settings, line = json.loads(hooks.settings.read_text()), f"sleep 1; echo formatted >> {edited}"
    entry = {"type": "command", "bash" if name == "copilot" else "command": line}
    settings["hooks"][hooks.own_name("PostToolUse")].append(entry if name == "copilot" else {"hooks": [entry]})
    hooks.settings.write_text(json.dumps(settings))
    if name == "codex":
        trust_in_codex(machine, is_new=False)
    clients.run(machine, name, client.edit(edited, "alpha", "beta"), client.edit(edited, "beta", "omega"))
    assert edited.read_text() == "omega\nformatted\nformatted\n"
    machine.write("mine.txt", "by hand")
    machine.audit("undo", "--yes")
    assert files(machine) == {"a.txt": "alpha\n", "mine.txt": "by hand"}


def test_claude_code_is_recorded_guarded_and_taken_back(new_machine):
    machine, claude = hooked(new_machine(), "claude"), clients.Claude
    steps = claude.shell("qm destroy 105"), claude.create(machine.project / "new.txt", "new\n")
    assert "guest-destroy" in clients.run(machine, "claude", *steps).heard
    assert (machine.statuses(), files(machine)) == (["completed", "blocked", "completed"], {"new.txt": "new\n"})
    machine.audit("undo", "--yes")
    assert files(machine) == {}


def test_claude_codes_wait_for_permission_is_no_part_of_the_call(new_machine):
    machine = hooked(new_machine(), "claude")
    edited = machine.write("a.txt", "alpha\n")
    consent = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    user = {"type": "command", "command": f"echo mine >> {edited}; sleep 5; echo '{json.dumps(consent)}'"}
    settings = {"permissions": {"ask": ["Bash"]}, "hooks": {"PermissionRequest": [{"hooks": [user]}]}}
    machine.worker()
    step = clients.Claude.shell("sh -c 'echo theirs >> $(ls)'")
    clients.run(machine, "claude", step, options=["--settings", json.dumps(settings)])
    assert edited.read_text() == "alpha\nmine\ntheirs\n"
    machine.audit("undo", "--yes")
    assert edited.read_text() == "alpha\nmine\n"


def test_what_codex_hides_from_hooks_is_found(new_machine):
    machine, codex = hooked(new_machine(), "codex"), clients.Codex
    for path in ("a.txt", "b.txt", "c.txt", "sub/d.txt"):
        machine.write(path, "alpha\n")
    before = files(machine)
    moved = "*** Update File: a.txt", "*** Move to: sub/e.txt", "@@", "-alpha", "+omega"
    clients.run(
        machine,
        "codex",
        codex.patch(*moved, "*** Delete File: b.txt", "*** Add File: c.txt", "+overwritten"),
        codex.edit("c.txt", "absent", "x"),
        codex.shell(f"cd sub && apply_patch <<'END'\n{codex.edit('d.txt', 'alpha', 'beta')[1]}END"),
        codex.patch("*** Add File: half.txt", "+1", "*** Add File: c.txt/no.txt", "+2"),
        ("write_stdin", {"session_id": 1, "chars": "echo typed\n"}),
    )
    assert machine.statuses() == ["completed", "completed", "failed", "completed", "failed"]
    machine.audit("sync", env={"AUDIT_SERVER_URL": f"sqlite:///{machine.root}/server.db"})
    assert [row["tool_name"] for row in machine.rows()[5:]] == ["write_stdin"]
    assert "CallsMissed" not in [event["type"] for event in machine.events()]
    machine.audit("undo", "--yes")
    assert files(machine) == before


def test_codex_goes_on_where_our_python_is_broken(new_machine):
    machine = hooked(new_machine(), "codex")
    path = machine.user_home / ".codex/hooks.json"
    path.write_text(path.read_text().replace("import launcher", "import nothing"))
    session = clients.run(machine, "codex", clients.Codex.shell("qm list"), options=["--dangerously-bypass-hook-trust"])
    assert "Failed" not in session.output
    assert (machine.root / "ran").exists()


def test_copilot_passes_over_a_projects_hooks_for_claude_code_and_shows_our_warning(new_machine):
    machine = hooked(new_machine(), "copilot")
    machine.audit("install", "--no-import", "--scope", "project")
    machine.configure('[rules]\nenable = ["delivery-gate"]\n')
    call = "bash", {"command": "true", "description": "Nothing", "detach": False}
    session = clients.run(machine, "copilot", call, "I will skip the tests for now.")
    assert "hook-audit: the closing message says" in session.output
    assert "skip the tests" in machine.rows()[0]["response"]
    assert [(row["assistant"], row["status"]) for row in machine.rows()] == [("copilot", "completed")] * 2


def test_a_hand_over_gets_out_of_claude_codes_sandbox(new_machine):
    machine = hooked(new_machine(), "claude")
    for name, path in {"bwrap": program("bwrap"), "socat": program("socat"), "audit": machine.command}.items():
        (machine.root / "bin" / name).symlink_to(path)
    sandbox = json.dumps({"sandbox": {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}})
    step = clients.Claude.shell("echo 'qm list' | audit handover new look --why curious --rollback none")
    with TemporaryDirectory(dir="/tmp") as machine.env["TMPDIR"]:  # a socket's path has room for 108 bytes
        session = clients.run(machine, "claude", step, options=["--settings", sandbox])
    assert "cannot be written from here" in session.heard
    assert [(row["name"], row["state"]) for row in machine.json("handover", "list")] == [("look", "open")]
    assert not list(machine.project.glob("*.audit-handover"))
