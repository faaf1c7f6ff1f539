"""Whatever happens to the worker, every answered hook has exactly one event."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from audit.hook import control
from storage.disk import is_locked
from tests.support.faults import children_of

STARTS_ONE_AND_DIES = """
import os, pathlib, signal, sys
from audit.hook import control
from audit.system.home import Home

def detach_and_die(*arguments, detach=control.detach, **options):
    print(detach(*arguments, **options).pid, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)

control.detach = detach_and_die
control.start(Home(*map(pathlib.Path, sys.argv[1:])))
"""


def idle_worker(machine):
    """Stopped while it folds its last event, it would keep the journal's lock."""
    worker = machine.worker()
    machine.rows()
    assert not is_locked(machine.home.lock("journal"), 5)
    return worker


def test_a_hung_worker_is_replaced(machine):
    hung = idle_worker(machine)
    os.killpg(hung, signal.SIGSTOP)
    assert machine.bash("ls").body == {}
    assert machine.statuses() == ["pending"]
    assert control.worker_pid(machine.home) not in (None, hung)


def test_a_child_that_is_stuck_delays_no_other_call(machine):
    worker = idle_worker(machine)
    stuck = children_of(worker)
    for pid in stuck:
        os.kill(pid, signal.SIGSTOP)
    machine.bash("ls")
    assert control.worker_pid(machine.home) == worker
    assert machine.statuses() == ["pending"]
    for pid in stuck:
        os.kill(pid, signal.SIGCONT)


def test_a_hook_that_is_killed_as_it_starts_a_worker_leaves_no_earlier_pid(machine):
    machine.worker()
    control.stop(machine.home)
    starting = [sys.executable, "-c", STARTS_ONE_AND_DIES, *machine.home]
    started = int(subprocess.run(starting, env=machine.env, capture_output=True).stdout)
    assert control.worker_pid(machine.home) == started
    assert control.stop(machine.home)


def test_the_worker_inherits_no_secret_and_no_stream(machine):
    machine.env["ANTHROPIC_API_KEY"] = "not-for-the-worker"
    process = Path(f"/proc/{machine.worker()}")
    assert b"not-for-the-worker" not in (process / "environ").read_bytes()
    assert {os.readlink(process / f"fd/{stream}") for stream in range(3)} == {os.devnull}


def test_status_and_stop_need_neither_configuration_nor_journal(machine):
    pid = machine.worker()
    machine.configure("[[[")
    machine.journal.unlink()
    assert machine.json("worker", "status")["pid"] == pid
    children = children_of(pid)
    machine.audit("worker", "stop")
    assert machine.json("worker", "status")["pid"] is None
    assert not any(Path(f"/proc/{each}/cwd").exists() for each in (pid, *children))
