"""Starting, finding and stopping the worker.

`worker.lock` is held by all of its processes together, so it is free exactly when all are gone.
`worker.pid` is locked while a worker is being started, so nobody reads the pid of an earlier one.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from subprocess import SubprocessError

from audit.hook.launcher import SOCKET
from audit.system.background import detach, worker_pid, write_own_pid
from audit.system.home import Home
from storage.disk import file_lock, is_locked
from storage.errors import Failure

_START_SECONDS, _GRACE_SECONDS = 0.5, 3


def start(home: Home) -> bool:
    """False where there is a worker already, or there can be none.

    The socket is bound here, so that other hooks queue up for the worker while it is still importing.
    """
    import socket

    with suppress(OSError, SubprocessError):
        with (
            file_lock(home.worker_pid, _START_SECONDS) as pid_file,
            file_lock(home.lock("worker"), 0) as lock,
            socket.socket(socket.AF_UNIX) as listener,
            open(home.open_lifeline(), "rb", buffering=0) as lifeline,
            chdir(home.data),
        ):
            (home.data / SOCKET).unlink(missing_ok=True)
            listener.bind(SOCKET)
            os.chmod(SOCKET, 0o600)
            listener.listen(socket.SOMAXCONN)
            held = listener.fileno(), lock, lifeline.fileno()
            # The new process writes its pid, since the hook that starts it may be killed at any moment.
            detach("worker", home, listener.fileno(), pass_fds=held, first=lambda: write_own_pid(pid_file))
        return True
    return False


def stop(home: Home, grace: float = _GRACE_SECONDS) -> bool:
    """Return once the worker is gone; False if there was none."""
    with stopping(home, grace) as was_running:
        return was_running


@contextmanager
def stopping(home: Home, grace: float = _GRACE_SECONDS) -> Iterator[bool]:
    """The worker leaves while the block runs. Its children get time to finish their calls."""
    pid = worker_pid(home)
    if pid is None:
        yield False
        return
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
    yield True
    if _has_left(home, pid, grace):
        return
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    if not _has_left(home, pid, _GRACE_SECONDS):
        raise Failure(f"the worker ({pid}) does not end; look for it with `ps`")


def _has_left(home: Home, pid: int, patience: float) -> bool:
    if is_locked(home.lock("worker"), patience):
        return worker_pid(home) != pid
    home.lifeline.unlink(missing_ok=True)  # a named pipe would trip up whatever copies the folder
    return True
