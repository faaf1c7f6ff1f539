"""Root installs once, and two users are recorded, guarded and shipped."""

import json
from contextlib import closing

import pytest

from tests.support.private_machine import PrivateMachine
from tests.support.servers import enroll, eventually, only

POLICY = '[[rule]]\nid = "no-qm"\nprogram = "qm"\naction = "deny"\n'


@pytest.fixture
def host(tmp_path):
    with closing(PrivateMachine(tmp_path)) as private:
        yield private


@only("mariadb")
def test_two_users_under_one_policy(host, machine, database):
    machine.env["AUDIT_SERVER_URL"] = database.administrator()
    url = enroll(machine, f"{database.name}-host")
    host.audit("bob", "install", "--no-import")
    assert "only root" in host.audit("ada", "install", "--system", code=1).stderr
    for folder, mode, problem in (("/opt/hook-audit", 0o777, "can alter"), ("/opt/hook-audit", 0o700, "cannot read")):
        host.path(folder).chmod(mode)
        assert problem in host.audit("root", "install", "--system", code=1).stderr
        host.path(folder).chmod(0o755)
    assert not host.path("/etc/claude-code").exists()

    host.audit("root", "install", "--system", "--no-import", env={"AUDIT_SERVER_URL": url})
    host.path("/etc/hook-audit/config.toml").write_text(POLICY)
    assert "hook-audit" not in host.path("/home/bob/.claude/settings.json").read_text()
    assert host.bash("ada", "echo by-ada", env={"HOME": "/tmp", "XDG_DATA_HOME": "/tmp"}) == ""
    host.path("/home/bob/.config/hook-audit/config.toml").write_text('[rules]\nmode = "observe"\ndisable = ["no-qm"]')
    assert "is ignored" in host.hook("bob", "SessionStart")
    assert '"deny"' in host.bash("bob", "qm list")
    assert "administrator" in host.audit("bob", "rules", "disable", "destructive", code=1).stderr
    assert "Permission denied" in host.run("bob", "cat", "/etc/hook-audit/.env", code=1).stderr

    def shipped():
        return [tuple(row.values()) for row in database.sql("SELECT user, status FROM protokoll ORDER BY 1")]

    assert eventually(lambda: shipped() == [("ada", "pending"), ("bob", "blocked")])
    findings = json.loads(host.audit("ada", "doctor", "--format", "json").stdout)
    assert "system install" in findings[0]["detail"]
    host.path("/etc/hook-audit/config.toml").write_text(f"{POLICY}[rules")
    host.path("/home/bob/.local/share/hook-audit/policy.last-good.toml").write_text("")
    assert "last good" in (answer := host.bash("bob", "qm list"))
    assert '"deny"' in answer
    host.audit("root", "sync", "--system")
    assert [(row["user"], row["state"]) for row in machine.json("server", "status")] == [
        (user, "ok") for user in ("ada", "bob", "root")
    ]
    assert host.run("root", "find", "/home/ada", "/home/bob/.local", "-user", "root").stdout == ""

    host.audit("root", "uninstall", "--system")
    assert {row["state"] for row in machine.json("server", "status", code=1)} == {"no hooks"}
    left = (
        "/etc/claude-code",
        "/etc/codex",
        "/etc/gemini-cli",
        "/etc/cron.d/hook-audit",
        "/var/lib/hook-audit",
        "/etc/hook-audit/launcher.py",
    )
    assert not any(host.path(path).exists() for path in left)
