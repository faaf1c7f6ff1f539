"""Faults that the quick tests and the long campaign both inflict."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from audit.hook import control

_VICTIMS = {"launcher": 6, "child": 6, "parent": 2, "worker": 2, "live job": 1, "mirror job": 3}
_JOBS = {"live job": "follow", "mirror job": "mirror"}


def children_of(pid):
    with suppress(OSError):
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


@contextmanager
def small_disk(folder, megabytes):
    """A file system of its own, which can be filled or made read-only. Skips the test where mounting is forbidden."""
    folder.mkdir(exist_ok=True)
    try:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder]
        subprocess.run(mount, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("mounting a small disk is not permitted here")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def jobs_of(machine, name):
    """The pids of a detached job that this machine's hooks have started."""
    wanted, pids = f"\0{name}\0{machine.data}\0".encode(), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if wanted in (process / "cmdline").read_bytes():
                pids.append(int(process.name))
    return pids


def kill_one(pids, rng):
    with suppress(ProcessLookupError, IndexError):
        os.kill(rng.choice(pids), signal.SIGKILL)
        return True
    return False


def kill_at_random(sessions, kills, seed):
    """SIGKILL for each of `_VICTIMS` by its weight. Returns how often each was hit."""
    rng, done = random.Random(seed), Counter()
    while done.total() < kills:
        sessions.wait_for_answers(rng.randint(1, sessions.count // 2))
        time.sleep(rng.random() / 100)
        (victim,) = rng.choices(list(_VICTIMS), list(_VICTIMS.values()))
        if victim == "launcher":
            done[victim] += sessions.kill_launcher(rng.choice(list(sessions.launchers)))
        else:
            done[victim] += kill_one(_pids(sessions.machine, victim), rng)
    return done


def _pids(machine, victim):
    if victim in _JOBS:
        return jobs_of(machine, _JOBS[victim])
    worker = control.worker_pid(machine.home)
    return {"child": children_of(worker), "parent": [worker], "worker": [-worker]}[victim] if worker else []
