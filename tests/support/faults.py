"""Faults that the quick tests and the long campaign both inflict."""

import json
import os
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from audit.hook import control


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


class Sessions:
    """Sessions that call hooks without a pause, and note which calls were answered."""

    def __init__(self, machine, count):
        self.machine, self.count = machine, count
        self.answered, self.notices, self.launchers = [], Counter(), {}
        self._done = threading.Event()

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(self.count) as pool:
            sessions = [pool.submit(self._session, f"s{number}") for number in range(self.count)]
            try:
                yield self
            finally:
                self._done.set()
        for session in sessions:
            session.result()

    def wait_for_answers(self, count):
        goal = len(self.answered) + count
        while len(self.answered) < goal:
            time.sleep(0.005)

    def _session(self, session):
        while not self._done.is_set():
            id = self.machine.new_id()
            for event in ("PreToolUse", "PostToolUse"):
                fields = {"tool_name": "Bash", "tool_input": {"command": f"echo {id}"}, "tool_use_id": id}
                self._hook(session, event, self.machine.payload(event, session, **fields))

    def _hook(self, session, event, payload):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(self.machine.hook_argv(event), env=self.machine.env, **streams) as launcher:
            self.launchers[session] = launcher
            out, err = launcher.communicate(json.dumps(payload).encode())
        if launcher.returncode != -signal.SIGKILL:
            assert (launcher.returncode, err) == (0, b""), err.decode()
            self.answered.append((event, payload["tool_use_id"]))
            self.notices.update([out.decode()] if out else [])

    def lost_and_doubled(self):
        stored = Counter((event["type"], event["payload"].get("tool_use_id")) for event in self.machine.events())
        doubled = [call for call, count in stored.items() if call[1] and count > 1]
        return [call for call in self.answered if call not in stored], doubled


def kill_at_random(sessions, kills, seed):
    """SIGKILL for a launcher, a child of the worker, its parent, or all of the worker. Returns how often each."""
    rng, done = random.Random(seed), Counter()
    while done.total() < kills:
        sessions.wait_for_answers(rng.randint(1, sessions.count // 2))
        time.sleep(rng.random() / 100)
        victim = rng.choice(["launcher"] * 3 + ["child"] * 3 + ["parent", "worker"])
        if victim == "launcher":
            launcher = rng.choice(list(sessions.launchers.values()))
            done[victim] += launcher.returncode is None
            launcher.kill()
        elif worker := control.worker_pid(sessions.machine.home):
            pids = {"child": children_of(worker), "parent": [worker], "worker": [-worker]}[victim]
            with suppress(ProcessLookupError, IndexError):
                os.kill(rng.choice(pids), signal.SIGKILL)
                done[victim] += 1
    return done
