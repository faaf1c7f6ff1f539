"""Processes that outlive the hook that starts them."""

import os
import subprocess
import sys
from collections.abc import Sequence

from audit.home import Home


def detach(module: str, home: Home, *arguments: object, pass_fds: Sequence[int] = ()) -> "subprocess.Popen[bytes]":
    """Run one of our modules with neither the caller's streams, nor its directory, nor its secrets."""
    return subprocess.Popen(
        [sys.executable, "-I", "-X", "utf8", "-m", module, *home, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={name: os.environ[name] for name in ("HOME", "PATH", "LD_LIBRARY_PATH") if name in os.environ},
        pass_fds=pass_fds,
        start_new_session=True,
    )
