"""Emptying the drive's cache while a hook's Python is still starting.

A commit waits for all that the drive has cached, also what the command before it wrote: after Git, ten times as long
as usual. The launcher runs too late to warn of that. But the registered command has Python load its first module
from the data folder, where inotify sees it some milliseconds earlier.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

from audit.hook import registration
from audit.system.home import Home
from storage.disk import flush

_LOAD = "import sys,encodings;sys.path[:0]=sys.argv[1:3];import launcher;print(encodings.__spec__.cached)"


def offer(home: Home) -> None:
    if sys.platform == "linux":
        Thread(target=_flush_ahead, args=[home], daemon=True).start()


def _flush_ahead(home: Home) -> None:
    from inotify_simple import INotify, flags

    with suppress(OSError, subprocess.CalledProcessError), INotify() as starts, home.worker_pid.open("rb") as any_file:
        starts.add_watch(_first_module(home), flags.OPEN)
        while os.read(starts.fileno(), 4096):
            os.fdatasync(any_file.fileno())


def _first_module(home: Home) -> Path:
    """Has Python write what a hook loads. A hook must not: it would make files that other users can read."""
    options = ["-IS", f"-Xpycache_prefix={home.bytecode}"]
    done = subprocess.run(
        [registration.interpreter(), *options, "-c", _LOAD, registration.CODE_FOLDER, home.data],
        capture_output=True,
        check=True,
        close_fds=False,  # with the worker's lock, so that whoever stops the worker waits for this too
        umask=0o077,
    )
    for file in home.bytecode.rglob("*.pyc"):
        flush(file)  # Python does not start with half of one
    return Path(os.fsdecode(done.stdout.rstrip(b"\n")))
