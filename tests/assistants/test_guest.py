"""Installing into the other clients' settings."""

import json
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.assistants.hook_file import HookFile, ours_in, settings_in
from audit.model.assistant import OUR_MARK
from tests.support.machine import Machine
from tests.support.other_hooks import OTHERS, Hooks

THEIRS = {"hooks": [{"type": "command", "command": "echo '}]// theirs'"}]}
SAVED = [
    "",
    "\n",
    "\ufeff \r\n",
    "{}",
    '{"hooks":{}}\n',
    '{\n  "hooks": {\n    "Stop": [\n    ]\n  }\n}\n',
    '\ufeff// mine\r\n{\r\n\t"url": "http://x", // why\r\n\t"ui": {"é": 1.50} /* , */ // last\r\n}\r\n',
    "{\n  // nothing yet\n}\n",
    '{ "hooks": { "Stop": [ {"hooks": []} /* theirs */ ] } }',
]
HOOKS = st.dictionaries(st.sampled_from(["Stop", "Start", "Other"]), st.lists(st.just(THEIRS), max_size=2))
SETTINGS = st.fixed_dictionaries({}, optional={"theme": st.text(), "hooks": HOOKS, "z": st.just([])})
TEXTS = st.sampled_from(SAVED) | st.builds(json.dumps, SETTINGS, indent=st.sampled_from([None, 2, "\t"]))


@settings(max_examples=60)
@given(text=TEXTS)
def test_uninstalling_leaves_every_byte_as_it_was(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("guest") / "settings.json"
    path.write_bytes(text.encode())
    file = HookFile("any", lambda: path, ("Start", "Stop"), lambda command, event: {"run": command(event)})
    for version in ("old", "new"):
        assert file.install("user", lambda _, version=version: [version, OUR_MARK], dry_run=False).is_changed
    assert not file.install("user", lambda _: ["new", OUR_MARK], dry_run=False).is_changed
    values = settings_in(path.read_bytes().decode())
    last = {(event, len(values["hooks"][event]) - 1) for event in file.events}
    assert {(ours.event, ours.index_) for ours in ours_in(values)} == last
    file.uninstall(None)
    assert path.read_bytes() == text.encode()


def test_every_assistant_with_a_folder_is_hooked_whatever_the_paths_hold(tmp_path):
    machine = Machine(tmp_path / "it's $HOME `id` %b")
    for name in OTHERS:
        (machine.user_home / f".{name}").mkdir()
    said = machine.audit("install", "--no-import").stdout
    assert all(text in said for text in ("Claude Code", "Codex CLI", "Gemini CLI", "Copilot CLI", "trust the hooks"))
    assert not (machine.user_home / ".codex/config.toml").exists()
    try:
        for hooks in (Hooks(machine, name) for name in OTHERS):
            assert "guest-destroy" in hooks.denial(hooks.shell("qm destroy 105"))
        machine.write(".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
        machine.write(".codex/config.toml", "[features]\nhooks = false\n")
        machine.write(".github/copilot/settings.json", '{"disableAllHooks": true}')
        problems = [row["detail"] for row in machine.json("doctor", code=1) if row["level"] == "problem"]
        assert [each.partition(":")[0] for each in problems] == ["Codex CLI", "Codex CLI", "Gemini CLI", "Copilot CLI"]
        machine.audit("uninstall", "--assistant", "gemini")
        assert [name for name in OTHERS if Hooks(machine, name).settings.exists()] == ["codex", "copilot"]
    finally:
        machine.audit("uninstall")
    assert not any(Hooks(machine, name).settings.exists() for name in OTHERS)


def test_broken_settings_and_a_wrong_scope_change_nothing(new_machine):
    machine = new_machine()
    path = Hooks(machine, "gemini").settings
    path.parent.mkdir()
    path.write_text('{"a": 1,}')
    assert f"{path} is not valid JSON" in machine.failure("install")
    assert "leave out --scope" in machine.failure("install", "--assistant", "codex", "--scope", "local")
    assert not machine.settings.exists()


GONE, BROKEN = ("' '-IS'", "-gone' '-IS'"), ("import launcher", "import nothing")


@pytest.mark.parametrize(("name", "damage"), list(product(OTHERS, [GONE, BROKEN])))
def test_a_hook_that_cannot_start_blocks_nothing_and_says_so(new_machine, name, damage):
    hooks = Hooks(new_machine(), name).install()
    hooks.settings.write_text(hooks.settings.read_text().replace(*damage))
    answer = hooks.shell("ls")
    assert "could not be started" in answer["message" if name == "copilot" else "systemMessage"]
    assert not hooks.denial(answer)


def problems(machine):
    return [row["detail"] for row in machine.json("doctor", code=None) if row["level"] == "problem"]


@pytest.mark.parametrize("name", [".claude/settings.local.json", ".github/copilot/settings.json"])
def test_copilot_passes_over_a_projects_settings_that_have_a_comment(new_machine, name):
    machine, switch = new_machine(), '{"disableAllHooks": true}'
    path = machine.write(name, f"// off\n{switch}")
    hooks = Hooks(machine, "copilot").install()
    assert problems(machine) == []
    assert "remove-hooks" in hooks.denial(hooks.before("Edit", {"path": str(path), "old_str": "// off", "new_str": ""}))
    path.write_text(switch)
    assert "switches the hooks off" in problems(machine)[0]


@pytest.mark.parametrize(
    ("saved", "cause"), [("\ufeff{}", "byte order mark"), ("{} // mine", "comment"), ('{"version": 1}', "`version`")]
)
def test_a_file_that_codex_refuses_is_reported(new_machine, saved, cause):
    machine = new_machine()
    path = Hooks(machine, "codex").settings
    path.parent.mkdir()
    path.write_text(saved)
    assert cause in machine.audit("install", "--no-import", "--assistant", "codex").stdout
    assert cause in problems(machine)[0]


def test_the_mirrors_go_only_with_the_last_hooks(machine):
    Hooks(machine, "gemini").install()
    machine.write_by_tool("a.txt", "one")
    machine.call("Bash", {"command": "python3 build.py"})
    machine.audit("uninstall", "--assistant", "gemini")
    assert list(machine.data.glob("mirrors/*.db"))
    machine.audit("uninstall")
    assert not list(machine.data.glob("mirrors/*.db"))
