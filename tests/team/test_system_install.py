"""Root installs once, and two users are recorded, guarded and shipped."""

import json
import re
import shlex
from contextlib import closing

import pytest

from tests.support import clients
from tests.support.private_machine import PrivateMachine
from tests.support.servers import enroll, eventually, only
from tests.support.tools import CRON, program

POLICY = '[[rule]]\nid = "no-qm"\nprogram = "qm"\naction = "deny"\n'


@pytest.fixture
def host(tmp_path):
    with closing(PrivateMachine(tmp_path)) as private:
        yield private


@pytest.fixture
def shipping_host(host, machine, database):
    """Installs it with these variables, and ends the job that the installer has started."""

    def install(**env):
        host.audit("root", "install", "--system", "--no-import", env=env | {"AUDIT_SERVER_URL": database.url})
        if pid := host.run("root", "cat", "/var/lib/hook-audit/job.lock", code=None).stdout:
            host.run("root", "sh", "-c", f"kill {pid}")
        machine.audit("server", "upgrade")
        host.bash("ada", "echo by-ada")

    return install


def states(machine):
    return {row["user"]: row["state"] for row in machine.json("server", "status", code=None)}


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
    assert not host.path("/home/bob/.claude/settings.json").exists()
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


def test_the_real_clients_obey_it_whatever_their_users_set(host):
    host.audit("root", "install", "--system", "--no-import")
    host.path("/etc/hook-audit/config.toml").write_text(POLICY)
    switched_off = {
        "claude": (".claude/settings.json", '{"disableAllHooks": true}'),
        "codex": (".codex/config.toml", "[features]\nhooks = false\n"),
        "gemini": (".gemini/settings.json", json.dumps(clients.GEMINIS_OWN | {"hooksConfig": {"enabled": False}})),
        "copilot": (".copilot/settings.json", '{"disableAllHooks": true}'),
    }
    for user, names in (("ada", ["claude", "gemini"]), ("bob", ["claude", "codex", "copilot"])):
        for name in names:
            host.write(user, *switched_off[name])
            assert "no-qm" in host.client(user, name, clients.CLIENTS[name].shell("qm list"), "Blocked.").heard
        sql = "SELECT user, assistant FROM protokoll WHERE rule = 'no-qm' AND status = 'blocked' ORDER BY id"
        blocked = json.loads(host.audit(user, "query", sql, "--format", "json").stdout)
        assert blocked == [{"user": user, "assistant": name} for name in names]


@only("mariadb")
def test_cron_starts_the_job(host, shipping_host, machine, database):
    program(str(CRON))
    for other in [*host.path("/etc/cron.d").glob("*"), *host.path("/etc").glob("crontab")]:
        other.unlink()
    shipping_host()
    host.path("/var/spool/cron/crontabs").mkdir(parents=True, exist_ok=True)
    with host.service("/opt/tools/cron/usr/sbin/cron", "-f"):
        assert eventually(lambda: database.sql("SELECT 1 FROM protokoll"))
        host.bash("bob", "echo by-bob")
        assert eventually(lambda: database.sql("SELECT 1 FROM protokoll WHERE user = 'bob'"))


@only("mariadb")
def test_systemd_takes_the_unit_and_its_job_tells_of_hooks_that_cannot_run(host, shipping_host, machine):
    host.path("/run/systemd/system").mkdir(parents=True)
    host.write("root", "bin/systemctl", '#!/bin/sh\necho "$@" >> /run/systemctl\n')
    host.path("/home/root/bin/systemctl").chmod(0o755)
    fake = {"PATH": "/home/root/bin:/usr/bin:/bin"}
    shipping_host(**fake)
    assert "enable hook-audit.service" in host.path("/run/systemctl").read_text()
    unit = "/etc/systemd/system/hook-audit.service"
    assert "hook-audit" not in host.run("root", program("systemd-analyze"), "verify", unit).stderr

    with host.service(*shlex.split(re.search("ExecStart=(.*)", host.path(unit).read_text())[1])):
        assert eventually(lambda: states(machine) == {"ada": "ok", "root": "ok"})
    host.write("ada", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["hook-audit"]}}')
    host.audit("root", "sync", "--system")
    assert states(machine) == {"ada": "no hooks", "root": "ok"}
    assert "disables the hooks" in host.audit("ada", "doctor", "--format", "json", code=1).stdout
    host.audit("root", "uninstall", "--system", env=fake)
    assert not host.path(unit).exists()
