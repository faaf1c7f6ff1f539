import json
import os
import sys
from functools import partial
from pathlib import Path

import pytest

import audit
from audit.assistants.claude.setup import group
from audit.assistants.registry import CLAUDE
from audit.hook.registration import command as hook_command


@pytest.fixture
def settings(guard):
    path = Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json")
    path.parent.mkdir()
    path.write_text(
        json.dumps(
            {
                "model": "a",
                "hooks": {"PreToolUse": [group(partial(hook_command, guard.home, CLAUDE), "PreToolUse")]},
            }
        )
    )
    return path


def test_no_tool_changes_the_products_files(guard):
    (guard.project / "link").symlink_to(guard.home.data)
    for path in (
        guard.home.config_file,
        guard.home.data / "launcher.py",
        "link/journal.db",
        audit.__file__,
        sys.prefix + "/bin/audit",
    ):
        assert guard.call("Write", file_path=str(path), content="").decision == "deny"
        assert guard.call("mcp__files__move_file", source=str(path), destination="/tmp/x").decision == "deny"
        assert guard(f"echo > {path}") == "deny"
        assert guard.call("Read", file_path=str(path)).decision == "pass"
        assert guard(f"ssh other 'echo >> {path}'") == "pass"


def test_no_tool_reads_the_credentials(guard):
    guard.home.config.mkdir()
    guard.home.env_file.write_text("")
    assert guard.call("Read", file_path=str(guard.home.env_file)).decision == "deny"
    assert guard.call("mcp__files__read_multiple_files", paths=[str(guard.home.env_file)]).decision == "deny"
    assert guard.call("Grep", pattern="PASS", path=str(guard.home.config)).decision == "deny"
    assert guard('grep -r PASS "$AUDIT_HOME"') == "deny"
    assert guard("cat $AUDIT_HOME/*.toml; sudo ls -l $AUDIT_HOME/.env") == "pass"


@pytest.mark.parametrize(
    ("old", "new", "decision"),
    [
        ('"model": "a"', '"model": "b"', "pass"),
        ('"model": "a"', '"disableAllHooks": false', "pass"),
        ('"model": "a"', '"disableAllHooks": true', "deny"),
        ('"model": "a",', '"model": "a"', "deny"),
        ('[{"hooks"', '[{"matcher": "Read", "hooks"', "deny"),
        ('"type": "command"', '"type": "command", "async": true', "deny"),
        ('{"PreToolUse"', '{"Stop"', "deny"),
    ],
)
def test_settings_may_change_while_the_hooks_stay(guard, settings, old, new, decision):
    assert guard.call("Edit", file_path=str(settings), old_string=old, new_string=new).decision == decision
    assert guard(f"cat > {settings} <<'END'\n{settings.read_text().replace(old, new)}\nEND") == decision


def test_settings_behind_a_link_are_protected_under_both_names(guard, settings):
    real = settings.rename(guard.project / "dotfile.json")
    settings.symlink_to(real)
    assert guard.call("Write", file_path=str(real), content="{}").decision == "deny"
    assert guard("rm dotfile.json") == "deny"


def test_settings_without_our_hooks_may_go(guard):
    guard.write(".claude/settings.json", '{"hooks": {}}')
    assert guard("rm -r .claude") == "pass"


def test_the_user_adds_paths(guard):
    guard.configure('[self_protection]\npaths = ["~/CLAUDE.md", "**/*.key"]')
    assert list(map(guard, ["sed -i d ~/CLAUDE.md", "rm ~/*.md", "mv a.key b", "cat ~/CLAUDE.md"])) == ["deny"] * 3 + [
        "pass"
    ]
    assert guard.call("Edit", file_path="~/CLAUDE.md").decision == "deny"


def test_the_worker_is_not_to_be_killed(machine):
    pid = machine.worker()
    assert [machine.bash(f"kill {arguments}").decision for arguments in (f"-9 {pid}", f"-0 {pid}", "1")] == [
        "deny",
        "pass",
        "pass",
    ]
