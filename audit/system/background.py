"""Processes that outlive the hook that starts them."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

from audit.system.home import Home
from storage.disk import file_lock, is_locked

Job = Literal["worker", "upkeep", "usage", "evidence", "mirror", "expiry", "follow", "system"]

_WORKER_PATIENCE = 3
# Otherwise glibc returns each large buffer at once, and the next one has to fault its pages in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(32 << 20)}


def detach(
    job: Job, home: Home, *arguments: object, pass_fds: Sequence[int] = (), first: Callable[[], None] | None = None
) -> "subprocess.Popen[bytes]":
    """Start one of our jobs with neither the caller's streams, nor its directory, nor its secrets."""
    module = "audit.app.mirror_job" if job == "mirror" else "audit.app.jobs"
    inherited = {name: os.environ[name] for name in ("HOME", "PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-I", "-X", "utf8", "-m", module, job, *home, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env=inherited | _KEEP_FREED_MEMORY,
        pass_fds=pass_fds,
        start_new_session=True,
        preexec_fn=first,
    )


def ensure_running(job: Job, home: Home, wait: float = 0) -> None:
    """For a job that holds its lock while it runs."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if not is_locked(home.lock(job)):
            detach(job, home).wait(wait)


def write_own_pid(pid_file: int) -> None:
    os.ftruncate(pid_file, 0)
    os.write(pid_file, b"%d\n" % os.getpid())


def worker_pid(home: Home) -> int | None:
    """Also the id of the process group that holds the worker's children."""
    with suppress(FileNotFoundError, ValueError), file_lock(home.worker_pid, _WORKER_PATIENCE) as pid_file:
        if is_locked(home.lock("worker")):
            return int(os.read(pid_file, 32))
    return None
