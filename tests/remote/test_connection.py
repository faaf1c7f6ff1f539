import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from audit.config.remote import RemoteSettings
from audit.files.remote import call_files, connection
from audit.files.remote.connection import Unreachable
from audit.files.remote.machines import Machines
from audit.files.remote.session import Session
from audit.hook import control
from storage.route import Hop
from tests.support.sshd import script
from tests.support.waiting import eventually

TOUCH = {"command": "ssh web1 touch app.conf"}


def test_one_connection_serves_all_hooks_and_ends_with_the_worker(host, machine):
    host.serve(machine)
    for _ in range(3):
        assert not machine.call("Bash", {"command": "ssh web1 'echo x > app.conf'"}).to_user
    assert (host.count("Accepted publickey"), host.count("Disconnected")) == (1, 0)
    control.stop(machine.home)
    assert eventually(lambda: host.count("Disconnected"))


@pytest.mark.parametrize(
    "command",
    [
        "ssh web1 'sed -i s/30/7/ conf.d/*.conf link'",
        "ssh web1 'rm -r conf.d; mv app.conf b'",
        "scp -r site web1:conf.d",
    ],
)
def test_each_hook_takes_one_round_trip(desk, monkeypatch, command):

    trips, ask = [], Session.ask
    monkeypatch.setattr(Session, "ask", lambda *given: trips.append(given[1]) or ask(*given))
    desk.shell(command)
    assert len(trips) == 2, trips


def test_more_hooks_at_once_than_sshd_has_sessions(host, machine):
    host.serve(machine).worker()
    with ThreadPoolExecutor(14) as pool:
        replies = list(pool.map(lambda number: machine.bash(f"ssh web1 sudo touch {number}"), range(14)))
    assert {reply.to_user.rpartition(": ")[2].partition(",")[0] for reply in replies} <= {
        "",
        "it did not answer in time",
    }
    assert host.count("Accepted publickey") == 1


def test_a_connection_that_has_died_is_replaced(desk, host):
    desk.before("Bash", TOUCH)
    (socket,) = filter(Path.is_socket, desk.home.connections.iterdir())
    subprocess.run(["ssh", "-S", socket.name, "-O", "exit", "web1"], env=desk.env, cwd=socket.parent, check=True)
    assert eventually(lambda: not socket.exists())
    assert not desk.before("Bash", TOUCH).to_user


def test_no_connection_without_need(desk, host):
    for command in ("ssh db1 touch x", "ssh web1 'uptime; grep a app.conf > /dev/null'", "scp web1:app.conf ."):
        assert not desk.call("Bash", {"command": command}).to_user
    assert desk.bash("ssh web1 'touch x; mkfs.ext4 /dev/sda1'").decision == "deny"
    assert not host.count("Connection from")


def test_an_unknown_host_key_is_not_accepted(desk, host):
    (host.root / "known").write_text("")
    assert "Host key verification failed" in desk.before("Bash", TOUCH).to_user
    assert not (host.root / "known").read_text()


def test_nothing_is_forwarded_whatever_the_configuration_says(desk, host):
    with open(host.root / "ssh_config", "a") as config:
        config.write(f"LocalForward {host.root}/l {host.root}/x\nRemoteForward {host.root}/r {host.root}/x\n")
        config.write(f"PermitLocalCommand yes\nLocalCommand touch {host.root}/ran\nRequestTTY force\n")
    assert not desk.before("Bash", TOUCH).to_user
    assert not any((host.root / name).exists() for name in ("l", "r", "ran"))


def test_a_slow_host_is_tried_once_a_minute(desk, host, monkeypatch):
    monkeypatch.setattr(call_files, "_SECONDS", 0.4)
    script(host.clients / "ssh", f"echo >> {host.root}/tries; exec cat")
    for _ in range(2):
        reply = desk.before("Bash", TOUCH)
        assert reply.decision == "pass"
        assert "nothing was saved on web1" in reply.to_user
    assert "less than a minute ago" in reply.to_user
    (outage,) = desk.home.connections.glob("*.down")
    os.utime(outage, (time.time() - connection.Outage.SECONDS,) * 2)
    assert "less than a minute ago" not in desk.before("Bash", TOUCH).to_user


def test_a_call_whose_end_is_not_seen_needs_force(desk, host):
    def edit_and_fail():
        desk.run("ssh web1 sudo sed -i s/30/7/ app.conf")
        (host.root / "login").rename(host.root / "off")

    reply = desk.call("Bash", {"command": "touch x; ssh web1 sudo sed -i s/30/7/ app.conf"}, effect=edit_and_fail)
    assert "was not saved" in reply.to_user
    (host.root / "off").rename(host.root / "login")
    assert "--force" in desk.failure("undo", "--yes")
    desk.audit("undo", "--yes", "--force")
    assert (host.home / "app.conf").read_text() == "keep=30\n"


@pytest.mark.parametrize("host", ["gnu", "busybox"], indirect=True)
@pytest.mark.parametrize("way", ["replace", "overwrite"])
def test_a_transfer_that_breaks_changes_nothing(desk, host, way):
    script(host.tools / "sudo", 'shift; dd bs=1 count=30000 2>/dev/null | "$@"')
    machines = Machines(desk.home, RemoteSettings(("web1",)), desk.env)
    place, names = machines.at((Hop("ssh", "web1"), Hop("sudo"))), sorted(os.listdir(host.home))
    with pytest.raises(Unreachable):
        getattr(place, way)(str(host.home / "app.conf"), b"x" * 100_000, *([0o600, None] if way == "replace" else []))
    assert ((host.home / "app.conf").read_text(), sorted(os.listdir(host.home))) == ("keep=30\n", names)
