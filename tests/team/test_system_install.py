"""Root installs once, and two users are recorded, guarded and shipped."""

import json
import os
import re
import shlex
import signal
import socket
from contextlib import closing

import pytest

from storage.disk import is_locked
from tests.support import clients
from tests.support.private_machine import PrivateMachine
from tests.support.receiver import receiving
from tests.support.servers import enroll, only
from tests.support.tools import CRON, program
from tests.support.waiting import eventually

POLICY = '[[rule]]\nid = "no-qm"\nprogram = "qm"\naction = "deny"\n'
MISTAKE, DENIAL = "web: the policy has a mistake: ", "ada@web: no-qm denied Bash: qm "


@pytest.fixture
def host(tmp_path):
    with closing(PrivateMachine(tmp_path)) as private:
        yield private


@pytest.fixture
def shipping_host(host, machine, database):
    """Installs it with these variables, and ends the job that the installer has started."""

    def install(**env):
        host.audit("root", "install", "--system", "--no-import", env=env | {"AUDIT_SERVER_URL": database.url})
        stop_job(host)
        machine.audit("server", "upgrade")
        host.bash("ada", "echo by-ada")

    return install


def stop_job(host):
    if not host.path("/run/systemd/system").exists():
        lock = host.path("/var/lib/hook-audit/job.lock")
        assert eventually(lambda: lock.exists() and lock.read_text())
        os.kill(int(lock.read_text()), signal.SIGTERM)
        assert not is_locked(lock, 60)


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
    assert [(row["user"], row["state"]) for row in machine.json("server", "status", code=1)] == [
        (user, "bad policy") for user in ("ada", "bob", "root")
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


@only("mariadb")
def test_a_policy_that_breaks_or_goes_is_told_once_and_fails_status(host, shipping_host, machine):
    policy = host.path("/etc/hook-audit/config.toml")

    def told(code=0):
        host.audit("root", "sync", "--system", code=code)
        lines = [line.split(" UTC ")[1] for message in receiver.messages for line in message.splitlines()]
        receiver.messages.clear()
        return [line.replace(socket.gethostname(), "web") for line in lines]

    def problems():
        findings = json.loads(host.audit("root", "doctor", "--format", "json", code=None).stdout)
        return "\n".join(each["detail"] for each in findings if each["level"] == "problem")

    with receiving() as receiver:
        shipping_host()
        sound = f'{POLICY}[server]\nlive = false\n[[notify]]\nurl = "{receiver.url}"\non = ["rules"]\n'
        policy.write_text(sound)
        host.bash("bob", "echo first")
        assert told() == ["web: the policy changed: added notify, rule no-qm, server"]

        policy.unlink()
        assert "this machine's policy" in host.bash("ada", "qm list")
        assert [line[:31] for line in told()] in ([MISTAKE, DENIAL], [DENIAL, MISTAKE])
        assert set(states(machine).values()) == {"bad policy"}
        assert "is missing" in problems()
        assert "missing or has a mistake" in machine.failure("server", "status")
        host.write("bob", ".config/hook-audit/config.toml", '[rules]\nenable = ["loops"]')
        host.audit("bob", "log")

        policy.write_text(sound)
        host.write("bob", ".config/hook-audit/config.toml", '[rules]\nmode = "observe"\nenable = ["loops"]')
        host.audit("bob", "rules", "disable", "loops")
        assert "add it to `disable`" in host.audit("root", "rules", "disable", "no-qm", code=1).stderr
        assert sorted(told()) == [
            "bob@web: the user's own file changed: added rules.mode observe; "
            "ignored, as weaker than the policy: rules.mode",
            "web: the policy is mended",
        ]

        receiver.is_up = False
        host.bash("ada", "qm list")
        assert told(code=1) == []
        assert states(machine) == {"ada": "alerts wait", "bob": "ok", "root": "ok"}
        assert "failed for ada" in problems()
        receiver.is_up = True
        assert len(told()) == 1
        assert set(states(machine).values()) == {"ok"}
        assert "failed for" not in problems()

        policy.write_text("[server]\nlive = false\n")
        assert told() == ["web: the policy changed: removed notify, rule no-qm"]


@only("mariadb")
def test_status_says_no_hooks_once_a_user_cannot_run_roots_installation(host, machine, database):
    host.path("/opt/closed").mkdir(0o700)
    host.run("root", "sh", "-c", "mkdir /opt/closed/python && mount --bind /opt/python /opt/closed/python")
    python = host.path("/opt/hook-audit/bin/python")
    target = str(python.readlink()).replace("/opt/python", "/opt/closed/python")
    python.unlink()
    python.symlink_to(target)
    installed = host.audit("root", "install", "--system", "--no-import", env={"AUDIT_SERVER_URL": database.url})
    try:
        assert "ROOT ALONE" in installed.stderr
        host.audit("root", "sync", "--system")
        assert states(machine) == {"root": "ok"}
        host.write("ada", ".claude/settings.json", "{}")
        host.audit("root", "sync", "--system")
        assert states(machine) == {"root": "no hooks"}
        assert "hooks of ada cannot start" in host.audit("root", "doctor", "--format", "json", code=1).stdout
    finally:
        host.path("/opt/closed").chmod(0o755)


def test_looking_changes_nothing_and_finds_the_managed_hooks(host):
    host.audit("root", "install", "--system", "--no-import")
    stop_job(host)
    host.bash("ada", "echo by-ada")
    assert "OFF" not in host.audit("ada", "statusline", stdin='{"session_id": "s1"}').stdout
    host.audit("root", "uninstall", "--system", "--assistant", "codex", code=2)

    variables = host.path("/etc/hook-audit/.env")
    variables.chmod(0o644)
    host.audit("root", "install", "--system", "--dry-run")
    assert "other users can read" in host.audit("root", "doctor", "--format", "json", code=1).stdout
    assert variables.stat().st_mode & 0o777 == 0o644
    host.audit("root", "sync", "--system")
    assert variables.stat().st_mode & 0o777 == 0o600

    host.path("/etc/claude-code/managed-settings.d/hook-audit.json").unlink()
    assert "ARE OFF" in host.audit("ada", "statusline", stdin='{"session_id": "s1"}').stdout
