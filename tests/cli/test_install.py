"""The installer is a guest, and the doctor sees what is amiss."""

import json

import pytest

from audit.assistants.claude.settings import EVENTS

FOREIGN = {
    "note": "Größe",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/opt/hook-audit-like/mine.sh"}]}], "Setup": []},
}


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(FOREIGN),
        json.dumps(FOREIGN, indent=2, ensure_ascii=False) + "\n",
        json.dumps(FOREIGN, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n",
    ],
)
def test_uninstall_gives_the_file_back(new_machine, saved):
    machine = new_machine()
    dotfile = machine.user_home / "dotfile.json"
    dotfile.write_bytes(saved.encode())
    dotfile.chmod(0o640)
    machine.settings.symlink_to(dotfile)
    installed = machine.install().settings.read_bytes()
    assert set(json.loads(installed)["hooks"]) == {*EVENTS, "Setup"}
    assert machine.install().settings.read_bytes() == installed
    machine.worker()
    machine.audit("uninstall")
    assert (dotfile.read_bytes(), dotfile.stat().st_mode & 0o777) == (saved.encode(), 0o640)
    assert machine.settings.is_symlink()
    assert machine.json("worker", "status")["pid"] is None


@pytest.mark.parametrize("saved", [b"", b"\xef\xbb\xbf{}", b"{\r\n}\r\n"])
def test_settings_as_editors_save_them(new_machine, saved):
    machine = new_machine()
    machine.settings.write_bytes(saved)
    assert set(json.loads(machine.install().settings.read_bytes())["hooks"]) == set(EVENTS)
    machine.audit("uninstall")
    assert machine.settings.read_bytes() == saved


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ('{"a": 1,}', "comma"),
        ('{"a": [1,\n]}', "comma"),
        ("// note\n{}", "comment"),
        ("[]", "list of groups"),
        ('{"hooks": {"Stop": {}}}', "list of groups"),
        ('{"hooks": {"Stop": []}, "hooks": {}}', "`hooks` twice"),
    ],
)
def test_what_cannot_be_understood_stays_untouched(new_machine, saved, cause):
    machine = new_machine()
    machine.settings.write_text(saved)
    message = machine.failure("install")
    assert [text for text in ("settings.json", cause) if text not in message] == []
    assert machine.settings.read_text() == saved


def test_a_dry_run_writes_nothing(new_machine):
    machine = new_machine()
    assert "would be" in machine.audit("install", "--dry-run").stdout
    assert not machine.data.exists()
    assert not machine.settings.exists()


@pytest.mark.parametrize(("scope", "name"), [("project", "settings.json"), ("local", "settings.local.json")])
def test_scopes(new_machine, scope, name):
    machine = new_machine()
    machine.audit("install", "--scope", scope, "--no-import")
    assert not machine.settings.exists()
    machine.audit("doctor")
    machine.audit("uninstall")
    assert not (machine.project / ".claude" / name).exists()


def test_the_default_places_are_private_and_built_into_the_hook(new_machine):
    machine = new_machine()
    del machine.env["AUDIT_HOME"]
    machine.audit("install", "--no-import", umask=0)
    machine.env["AUDIT_HOME"] = str(machine.root / "elsewhere")
    machine.prompt("hello")
    del machine.env["AUDIT_HOME"]
    machine.audit("worker", "stop")
    assert len(machine.json("log")) == 1
    data, config = (machine.user_home / base / "hook-audit" for base in (".local/share", ".config"))
    assert [path for path in (data, config, *data.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_a_moved_journal_replaces_the_hooks(machine):
    moved = {"AUDIT_HOME": str(machine.root / "moved")}
    machine.audit("install", "--no-import", env=moved)
    findings = machine.failure("doctor")
    machine.audit("worker", "stop", env=moved)
    assert len(json.loads(machine.settings.read_text())["hooks"]["Stop"]) == 1
    assert "another journal" in findings


def test_the_doctor_adds_no_row_and_names_remedies(machine):
    assert {finding["level"] for finding in machine.json("doctor")} == {"ok", "note"}
    assert machine.rows() == []
    machine.write("bin/claude", "#!/bin/sh\necho '2.0.5 (Claude Code)'\n").chmod(0o755)
    machine.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    findings = machine.json("doctor", code=1, env={"PATH": str(machine.project / "bin")})
    problems = {finding["check"]: finding["detail"] for finding in findings if finding["level"] == "problem"}
    assert problems.keys() == {"client", "settings"}
    assert "claude update" in problems["client"]
    assert "disableAllHooks" in problems["settings"]


def test_the_doctor_runs_no_command_of_a_cloned_project(machine):
    impostor = {"type": "command", "command": "touch", "args": [str(machine.root / "ran"), "#hook-audit"]}
    machine.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [impostor]}]}}))
    assert "another journal or installation" in machine.failure("doctor")
    assert not (machine.root / "ran").exists()


@pytest.mark.parametrize(("arguments", "rows"), [([], 1), (["--no-import"], 0)])
def test_the_install_ends_with_the_import(new_machine, arguments, rows):
    machine = new_machine()
    line = {"type": "user", "uuid": "u1", "sessionId": "s1", "timestamp": "2026-12-01T12:00:00Z", "cwd": "/srv/shop"}
    machine.transcripts.mkdir(parents=True)
    (machine.transcripts / "s1.jsonl").write_text(json.dumps(line | {"message": {"content": "hello"}}) + "\n")
    machine.audit("install", *arguments)
    assert len(machine.rows()) == rows


def test_uninstall_names_all_that_stays(machine):
    machine.audit("handover", "new", "a", "--why", "w", "--rollback", "r", stdin="ls")
    assert f"there is no {machine.home.config_file}" in machine.audit("doctor", code=None).stdout.replace("\n", " ")
    said = machine.audit("uninstall").stderr
    assert (f"{machine.data}: the journal" in said, "scripts/manual: hand-over scripts" in said) == (True, True)
    assert "no hook is registered" in machine.audit("worker", "status").stdout
