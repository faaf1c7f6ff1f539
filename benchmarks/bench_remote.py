"""Hooks around an edit behind ssh, against a bare `ssh host true` over the same connection."""

import shutil
import subprocess
from contextlib import closing

from benchmarks.bench_hook import real_text
from benchmarks.timing import command, medians, seconds, show, show_ratio
from tests.support.sshd import Host


def run(machine):
    with closing(Host(machine.root / "web1")) as host:
        host.serve(machine).worker()
        one_edit(machine, host)
        remove_and_undo(machine, host)


def one_edit(machine, host):
    text, remote, local = real_text(5000), {"command": "ssh web1 sed -i s/a/b/ x"}, {"command": "sed -i s/a/b/ x"}
    host.write("x", text)
    machine.call("Bash", remote)
    (socket,) = (path.name for path in machine.home.connections.iterdir() if path.is_socket())

    def bare(_):
        argv = ["ssh", "-S", socket, "web1", "true"]
        return seconds(subprocess.run, argv, env=machine.env, cwd=machine.home.connections, input=b"", check=True)

    def hooks(given, side, name):
        def after(number):
            side.write("x", f"{text}{number}")
            return machine.after("Bash", given, f"{name}{number}").seconds

        return lambda number: machine.before("Bash", given, f"{name}{number}").seconds, after

    machine.write("x", text)
    trip, *times = medians(60, bare, *hooks(remote, host, "remote"), *hooks(local, machine, "local"))
    for moment, there, here in zip(("before", "after"), times[:2], times[2:], strict=True):
        show_ratio(f"hook {moment} a remote edit, less a local one's / ssh host true", there - here, trip, 1.5)


def remove_and_undo(machine, host):
    text, given = real_text(4_000_000), {"command": "ssh web1 rm -r many"}
    for number in range(2000):
        host.write(f"many/{number % 40}/{number}.py", text[number * 2000 :][:2000])
    machine.prompt("Remove them.")
    reply = machine.before("Bash", given, "rm")
    assert (reply.decision, reply.to_user) == ("pass", ""), reply
    shutil.rmtree(host.home / "many")
    show("hook before a remote rm -r of 2,000 files of 2 kB", reply.seconds, "s", at_most=3)
    show("hook after it", machine.after("Bash", given, "rm").seconds, "s", at_most=3)
    show("audit undo of it", command(machine, "undo", "--yes")[0], "s")
    assert len(list(host.home.glob("many/*/*.py"))) == 2000
