"""Tools that are no shell, and ways round the hooks. No command in this file is ever run."""

import json
import shutil
import subprocess

import pytest

from audit.model import paths


@pytest.mark.parametrize(
    ("tool", "given", "rule"),
    [
        ("mcp__ssh__exec", {"command": "rm -r /opt/crm/files"}, "remote-remove"),
        ("mcp__box__run", {"command": "rm -r *", "cwd": "/etc"}, "remove-system"),
        ("mcp__box__run", {"command": "zfs", "args": ["destroy", "pool/a"]}, "zfs-destroy"),
        ("mcp__box__run", {"commands": ["uptime", "qm destroy 204"], "host": "-x"}, "guest-destroy"),
        ("mcp__postgres__query", {"query": "UPDATE notes SET text = ''"}, "sql-every-row"),
        ("mcp__postgres__search_docs", {"query": "DROP TABLE notes"}, None),
        ("mcp__wiki__query", {"query": "DROP TABLE notes"}, None),
        ("mcp__shell__explain_command", {"command": "rm -rf /"}, None),
        ("mcp__fs__findAndReplace", {"path": ".claude/audit.toml", "find": "a", "with": "b"}, "change-guard"),
        ("mcp__fs__editor", {"command": "view", "path": ".claude/audit.toml"}, None),
        ("mcp__fs__edit_file", {"path": "~/.claude/settings.json", "edits": []}, "remove-hooks"),
    ],
)
def test_a_tool_is_judged_by_what_it_takes(guard, tool, given, rule):
    guard.write(guard.user / ".claude/settings.json", '{"hooks": {"Stop": [{"hooks": [{"args": ["#hook-audit"]}]}]}}')
    assert guard.call(tool, **given).row()["rule"] == rule


def test_other_tools_can_be_declared(guard):
    calls = [
        ("mcp__ops__do", {"line": "qm destroy 204"}),
        ("mcp__ops__ask", {"q": "DROP TABLE notes"}),
        ("mcp__ops__get", {"into": ".claude/audit.toml"}),
        ("mcp__notes__add", {"command": "rm -rf /"}),
    ]
    assert [guard.call(tool, **given).decision for tool, given in calls] == ["pass", "pass", "pass", "deny"]
    guard.configure(
        '[[tool]]\nname = "mcp__ops__*"\ncommand = "line"\nhost = "pve1"\nsql = "q"\nwrites = "into"\n'
        '[[tool]]\nname = "mcp__notes__add"\n'
    )
    assert [guard.call(tool, **given).decision for tool, given in calls] == ["deny", "ask", "deny", "pass"]
    assert "ssh pve1" in guard.call("mcp__ops__do", line="qm destroy 204").row()["reason"]


def test_what_another_tool_overwrites_is_saved_first(machine):
    path = machine.write("notes.txt", "a day's work")
    machine.before("mcp__fs__write_file", {"path": str(path), "content": ""})
    assert len(machine.json("history", path)) == 1


@pytest.mark.parametrize("change", [{"env": {"CLAUDE_CODE_SIMPLE": 1}}, {"permissions": {"allow": "Bash(ls)"}}])
def test_settings_that_silence_the_hooks_are_refused_and_reported(machine, change):
    text = json.dumps(json.loads(machine.settings.read_text()) | change)
    assert machine.before("Write", {"file_path": str(machine.settings), "content": text}).decision == "deny"
    machine.settings.write_text(text)
    assert any(name in machine.failure("doctor") for name in ("CLAUDE_CODE_SIMPLE", "permissions.allow"))


def test_paths_compare_as_on_macos(guard, monkeypatch):
    commands = ["rm -rf /USR", "rm -rf /private/var/lib/MySQL", "echo > .Claude/AUDIT.toml", "ssh web1 rm -rf /TMP/a"]
    assert [guard(command) for command in commands] == ["pass"] * 4
    monkeypatch.setattr(paths, "IS_MACOS", True)
    assert [guard(command) for command in commands] == ["deny", "ask", "deny", "pass"]


def test_a_hand_over_gets_out_of_a_sandbox(machine):
    line = "echo 'qm destroy 204' | audit handover new drop-204 --why old --rollback none"
    read_only = 'mount --bind "$1" "$1" && mount -o remount,bind,ro "$1"'
    (folder := machine.user_home / "scripts").mkdir()
    sandbox = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f"{read_only} && {line.replace('audit', str(machine.command))}",
        "sh",
        folder,
    ]
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("there are no private mount namespaces here")
    done = subprocess.run(sandbox, env=machine.env, cwd=machine.project, capture_output=True, text=True)
    assert "cannot be written from here" in done.stderr
    machine.call("Bash", {"command": line})
    assert [(row["name"], row["state"]) for row in machine.json("handover", "list")] == [("drop-204", "open")]
    assert not list(machine.project.glob("*.audit-handover"))


def test_a_worktree_is_saved_before_it_is_discarded(machine):
    setup = "git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a && git worktree add -q w"
    subprocess.run(setup, shell=True, check=True, cwd=machine.project, env=machine.env)
    draft = machine.write("w/draft.txt", "a day's work")
    machine.before("ExitWorktree", {"action": "remove", "discard_changes": True}, cwd=str(draft.parent))
    assert len(machine.json("history", draft)) == 1
