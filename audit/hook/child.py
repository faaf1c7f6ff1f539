"""A child of the worker: it serves one call at a time, and holds no state that the journal lacks."""

import gc
import math
import os
import select
import socket
import time
from contextlib import closing, suppress

from audit.files import permission_wait
from audit.hook import launcher
from audit.hook.installation import installation
from audit.hook.pipeline import handle
from audit.hook.request import Request
from audit.recording.error_log import log_error
from audit.rules.checks import Rulebook
from audit.system.home import Home
from storage.errors import JournalError
from storage.journal import Journal
from storage.mirror import cache

REPLACE_ME, IDLE = 0, 3  # exit codes

_IDLE_SECONDS, _TEMPORARY_SECONDS = 30 * 60, 3
_REST_SECONDS = 5  # after this long without a call, journal.db is made whole, so that it can be copied or replaced
_YIELD_SECONDS = 0.0015  # after an answer the cores are left to the launcher's exit and the client, unless a call waits
_LARGE_BYTES = 8 << 20  # Python keeps the memory that such a call took
_CODE_FOLDER = os.path.dirname(launcher.__file__)


class Child:
    def __init__(self, home: Home, listener: socket.socket, lifeline: int, loaded: object, rulebook: Rulebook) -> None:
        self._home, self._listener, self._lifeline, self._loaded = home, listener, lifeline, loaded
        self._journal, self._rulebook = Journal(home.journal), rulebook

    def serve(self, *, is_resident: bool) -> int:
        retirement = math.inf if is_resident else time.monotonic() + _TEMPORARY_SECONDS
        with closing(self._journal):
            while (left := retirement - time.monotonic()) > 0:
                ready = self._wait(min(left, _REST_SECONDS)) or (is_resident and self._rest())
                if not ready or self._lifeline in ready:
                    return IDLE
                try:
                    connection, _ = self._listener.accept()
                except BlockingIOError:  # another child was faster
                    continue
                with connection:
                    if (code := self._serve_call(connection)) is not None:
                        return code
                gc.collect(0)  # or the garbage of hundreds of calls would hold up one of them
        return REPLACE_ME

    def _wait(self, seconds: float) -> list[int]:
        """Meanwhile it looks after the calls that wait for permission."""
        end, pause = time.monotonic() + seconds, permission_wait.GLANCE_SECONDS
        while (left := end - time.monotonic()) > 0:
            if ready := select.select([self._listener.fileno(), self._lifeline], [], [], min(pause, left))[0]:
                return ready
            pause = pause if permission_wait.glance(self._home) else math.inf
        return []

    def _rest(self) -> list[int]:
        with suppress(JournalError):
            self._journal.append(patience=0)  # in case the last hook could not fold its event
        with suppress(JournalError):
            self._journal.checkpoint(patience=0)
        gc.collect()
        for _ in range(_IDLE_SECONDS // _REST_SECONDS):
            cache.close_deleted()
            if (ready := self._wait(_REST_SECONDS)) or not self._home.data.exists():
                return ready
        return []

    def _serve_call(self, connection: socket.socket) -> int | None:
        """Returns an exit code if this was the child's last call. Hanging up makes the launcher do the work."""

        def send(line: bytes) -> None:
            with suppress(OSError):  # a launcher that was killed still has its call recorded
                connection.sendall(line + b"\n")

        def reply(answer: bytes) -> None:
            send(b"=" + answer.replace(b"\n", b"\r"))
            select.select([self._listener], [], [], _YIELD_SECONDS)

        def allow_seconds(seconds: float) -> None:
            send(b"%d %d" % (os.getpid(), math.ceil(seconds)))

        try:
            connection.settimeout(launcher.PATIENCE_SECONDS)
            connection.sendall(b"%d 0\n" % os.getpid())  # fails if the launcher has given up on us
            request = Request.decode(b"".join(iter(lambda: connection.recv(1 << 18), b"")))
        except (OSError, EOFError, ValueError, TypeError):
            return None
        if request.code_folder != _CODE_FOLDER or installation() != self._loaded:
            return IDLE
        try:
            handle(request, self._home, self._journal, self._rulebook, reply, allow_seconds)
        except Exception as error:
            log_error(self._home, error)
            return REPLACE_ME
        return REPLACE_ME if len(request.payload) > _LARGE_BYTES else None
