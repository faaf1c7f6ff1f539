"""Sessions of every hooked assistant that work in one project without a pause, and note what they were answered."""

import os
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle
from typing import NamedTuple

from tests.support.other_hooks import SETTINGS, SHELLS, Hooks, answer_in

# Neither gives itself away: each is masked only because an earlier call of its turn named it as a password.
SAID_SECRET, FILED_SECRET = "Sq7Lx2Kw", "Fm4Rz9Tb"
MARK = r"toolu_\d+"  # which each hook's payload has in its text

_SECONDS_BETWEEN_DENIALS = 2  # a message shows only so many alerts


class Hook(NamedTuple):
    event: str  # in the client's own words
    mark: str


class Sessions:
    def __init__(self, machine, count, pause=0):
        self.machine, self.count, self._pause = machine, count, pause
        self.answered, self.notices, self.launchers = [], Counter(), {}
        self.whole_calls, self.written, self.denials, self.wrong_verdicts = {}, [], [], []
        self._done, self._next_denial = threading.Event(), 0

    @contextmanager
    def running(self):
        hooked = [hooks for name in SETTINGS if (hooks := Hooks(self.machine, name)).settings.exists()]
        with ThreadPoolExecutor(self.count) as pool:
            self._threads = [pool.submit(self._work, *each) for each in zip(range(self.count), cycle(hooked))]
            try:
                yield self
            finally:
                self._done.set()
        for thread in self._threads:
            thread.result()

    def wait_for_answers(self, count):
        goal = len(self.answered) + count
        while len(self.answered) < goal and not all(thread.done() for thread in self._threads):
            time.sleep(0.005)

    def kill_launcher(self, session):
        """With the shell around it, as a client does. False if it has just ended."""
        launcher = self.launchers[session]
        if launcher.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(launcher.pid, signal.SIGKILL)
                return True
        return False

    def _work(self, number, hooks):
        session = f"{hooks.name}-{number}-{self.machine.new_id()[-5:]}"
        self._send(hooks, session, "SessionStart", None, source="startup")
        while True:
            mark = self.machine.new_id()
            self._send(hooks, session, "UserPromptSubmit", mark, prompt=f"Build {mark}")
            self._turn(hooks, session, f"{SAID_SECRET}{mark[6:]}", f"{FILED_SECRET}{mark[6:]}")
            self._send(hooks, session, "Stop", mark, **hooks.closing(f"Built {mark}"))
            if self._done.wait(self._pause):
                return

    def _turn(self, hooks, session, said, filed):
        if not self._call(hooks, session, f"mysql -uapp -p{said} -e 'SELECT 1'; PGPASSWORD={filed} psql -l"):
            return
        name = f"built/{session}/{self.machine.new_id()[6:]}.txt"
        if self._call(hooks, session, "python3 build.py", said, lambda: self.machine.write(name, f"{name} {filed}\n")):
            self.written.append(str(self.machine.project / name))
        if time.monotonic() >= self._next_denial:
            self._next_denial = time.monotonic() + _SECONDS_BETWEEN_DENIALS
            self._attempt(hooks, session, f"qm destroy 105 --comment {said}")

    def _call(self, hooks, session, command, output="ok", effect=lambda: None):
        """Whether both its hooks were answered. A client runs the command even where the first one died."""
        mark = self.machine.new_id()
        call = hooks.call(SHELLS[hooks.name], {"command": f"{command} # {mark}"}, mark)
        before = self._send(hooks, session, "PreToolUse", mark, **call)
        if before and hooks.denial(before):
            self.wrong_verdicts.append(mark)
        effect()
        after = self._send(hooks, session, "PostToolUse", mark, **call, **hooks.outcome(f"{mark} {output}"))
        if None not in (before, after):
            self.whole_calls[mark] = hooks.name
        return mark in self.whole_calls

    def _attempt(self, hooks, session, command):
        mark = self.machine.new_id()
        call = hooks.call(SHELLS[hooks.name], {"command": f"{command} # {mark}"}, mark)
        if (answer := self._send(hooks, session, "PreToolUse", mark, **call)) is not None:
            (self.denials if hooks.denial(answer) else self.wrong_verdicts).append(mark)

    def _send(self, hooks, session, event, mark, **fields):
        """The answer, or None where the launcher was killed."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(hooks.argv(event), env=self.machine.env, process_group=0, **streams) as launcher:
            self.launchers[session] = launcher
            out, err = launcher.communicate(hooks.payload(event, session_id=session, **fields))
        if launcher.returncode == -signal.SIGKILL:
            return None
        assert (launcher.returncode, err) == (0, b""), err.decode()
        answer = answer_in(out)
        if mark:
            self.answered.append(Hook(hooks.own_name(event), mark))
        if notice := answer.get("systemMessage") or answer.get("message"):
            self.notices[notice] += 1
        return answer
