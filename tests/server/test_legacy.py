"""Replacing the old hook scripts."""

import json

import pytest

from audit.app.rulebook import RULEBOOK
from audit.assistants.claude import legacy
from audit.assistants.claude.settings import Settings, settings_paths
from audit.config.loading import load
from audit.rules.policy import Policy
from audit.system.home import Home


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "shop"))
    place = Home.locate()
    place.make_private()
    return place


def register(*commands, scope="user"):
    path = settings_paths()[scope]
    path.parent.mkdir(parents=True, exist_ok=True)
    handlers = [each if isinstance(each, dict) else {"type": "command", "command": each} for each in commands]
    path.write_text(json.dumps({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}}))
    return path


def commands_in(path):
    return [handler["command"] for _, _, handler in Settings(path).handlers()]


def replace(home, scope="user", **options):
    return legacy.replace_old_hooks(home, load(home.config_file), scope, **options)


@pytest.mark.parametrize(
    "command",
    [
        "/var/www/hooks/log_to_db.py",
        'python3 "$CLAUDE_PROJECT_DIR/my hooks/log_to_db.py" pre',
        "cd /var/www/hooks && ./log_to_db.py 2>&1 || true",
        {"type": "command", "command": "python3", "args": ["/opt/log_to_db.py"]},
    ],
)
def test_a_script_is_known_however_it_is_started(home, command):
    path = register(command)
    assert [hook.script for hook in replace(home).removed] == ["log_to_db.py"]
    assert commands_in(path) == []


def test_other_hooks_stay_and_a_copy_is_kept(home):
    foreign = ["my_log_to_db.py", "/opt/log_to_db.py.d/run", "log_to_db.py; notify.sh", "/h/fix-permissions.sh"]
    path = register("/h/block_direct_db.py", *foreign)
    before = path.read_bytes()
    done = replace(home)
    assert commands_in(path) == foreign
    assert [hook.script for hook in done.staying] == ["log_to_db.py", "fix-permissions.sh"]
    assert [copy.read_bytes() for copy in done.copies] == [before]
    assert [urgent for urgent, _ in legacy.findings(load(home.config_file))] == [False, False]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_successors_are_switched_on_and_comments_stay(home, newline):
    text = '# mine\n[rules]\ndisable = ["php"]  # for now\n\n[[permissions]]\npath = "/var/www"\nfile_mode = "644"\n'
    home.config_file.write_bytes(text.replace("\n", newline).encode())
    path = register("hook_dispatcher.py", "task_completion_guard.py", "quality-gate.py", "fix-permissions.sh")
    replace(home)
    config, written = load(home.config_file), home.config_file.read_bytes().decode()
    assert all(
        map(Policy(config, RULEBOOK.groups).is_on, ["php", "python-pipeline", "task-completion", "delivery-gate"])
    )
    assert config.python_pipeline.paths == ("/var/www/scripts/pipeline/",)
    assert f"# mine{newline}" in written
    assert f"# for now{newline}" in written
    assert commands_in(path) == []


def test_a_dry_run_and_a_narrow_scope_leave_the_users_settings(home):
    user, project = register("log_to_db.py"), register("block_direct_db.py", scope="project")
    assert replace(home, dry_run=True).groups == ["direct-db"]
    assert not home.config_file.exists()
    replace(home, "local")
    assert (commands_in(user), commands_in(project)) == (["log_to_db.py"], [])
