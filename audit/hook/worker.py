"""The resident worker's parent. It pays for the imports once, never opens SQLite, and forks the children that serve.

One child is resident. When a call has to wait, because all children are busy, the parent adds a temporary one:
threads could not do that, since a slow check that holds the GIL would stall every session.
"""

import gc
import os
import select
import signal
import socket
import time
from importlib import import_module

from audit.assistants.registry import ASSISTANTS
from audit.config.loading import load_for_hooks
from audit.hook import head_start
from audit.hook.child import IDLE, Child
from audit.hook.installation import installation
from audit.hook.standby import GONE
from audit.recording.error_log import log_error
from audit.recording.redactors import redactor_for
from audit.rules.checks import Rulebook
from audit.system.home import Home

_MAX_CHILDREN = 48
_WAIT_SECONDS = 0.01  # a call that waits this long gets a child of its own


class Parent:
    def __init__(self, home: Home, listener: socket.socket, rulebook: Rulebook) -> None:
        self._home, self._listener, self._rulebook = home, listener, rulebook
        self._installation = installation()
        self._lifeline, self._held_end = os.pipe()  # children see it close when this process ends
        self._resident: int | None = None
        self._children: set[int] = set()

    def run(self) -> None:
        self._preload()
        (self._home.data / GONE).unlink(missing_ok=True)
        ended, signalled = socket.socketpair()
        signalled.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(signalled.fileno())
        while self._reap():
            self._resident = self._resident or self._fork(is_resident=True)
            if ended in select.select([self._listener, ended], [], [])[0]:
                ended.recv(4096)
            elif self._is_call_waiting() and len(self._children) < _MAX_CHILDREN:
                self._fork(is_resident=False)

    def _preload(self) -> None:
        config, _ = load_for_hooks(self._home, self._rulebook.mistakes)
        redactor_for(self._home, config).anchors.build_table()
        for assistant in ASSISTANTS.values():
            assistant.preload()
        import_module("audit.guard.tables")
        import_module("audit.guard.git_discard")
        import_module("storage.projections.order")
        import_module("zstandard")
        gc.freeze()  # the collector would touch, and so copy, every page that the children share
        gc.set_threshold(50_000)  # at the default, it takes a quarter of the time of parsing a large command

    def _is_call_waiting(self) -> bool:
        for _ in range(2):
            time.sleep(_WAIT_SECONDS / 2)
            if not select.select([self._listener], [], [], 0)[0]:
                return False
        return True

    def _reap(self) -> bool:
        """False once the worker should leave."""
        while self._children:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                break
            self._children.discard(pid)
            if pid == self._resident:
                self._resident = None
                if os.waitstatus_to_exitcode(status) == IDLE:
                    return False
        return True

    def _fork(self, *, is_resident: bool) -> int:
        if pid := os.fork():
            self._children.add(pid)
            return pid
        code = IDLE  # a child that cannot run at all must not be replaced again and again
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.close(self._held_end)
            if is_resident:
                head_start.offer(self._home)
            child = Child(self._home, self._listener, self._lifeline, self._installation, self._rulebook)
            code = child.serve(is_resident=is_resident)
        except Exception as error:
            log_error(self._home, error)
        finally:
            os._exit(code)
