"""Asking a program that only reads which files it finds."""

import os
import select
import time
from collections.abc import Mapping, Sequence

_SECONDS, _MAX_BYTES = 2.5, 4 << 20


def output(
    argv: Sequence[str], cwd: str, env: Mapping[str, str], *, fine: Sequence[int] = (0,), max_bytes: int = _MAX_BYTES
) -> bytes | None:
    """None if the program is missing, fails, takes too long or says too much."""
    import shutil
    import subprocess

    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))  # never a program that the project brings
    if not (program := shutil.which(argv[0], path=path)):
        return None
    try:
        process = subprocess.Popen(
            [program, *argv[1:]],
            cwd=cwd,
            env={**env, "PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except (OSError, ValueError):
        return None
    data, deadline = bytearray(), time.monotonic() + _SECONDS
    with process:
        assert process.stdout
        while (
            len(data) <= max_bytes and select.select([process.stdout], [], [], max(0, deadline - time.monotonic()))[0]
        ):
            if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                return bytes(data) if process.wait() in fine else None
            data += chunk
        process.kill()
    return None


def names_in(data: bytes) -> list[str]:
    return [os.fsdecode(name) for name in data.split(b"\0") if name]
