"""Asking a program that only reads, such as `find` or `git`, which files it finds."""

import os
import shutil
from collections.abc import Mapping, Sequence

from audit.system.programs import MAX_BYTES, Program

_SECONDS = 2.5


class NoAnswer(Exception):
    """It took too long, or said too much. That is not the same as finding nothing."""


def output(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    *,
    fine: Sequence[int] = (0,),
    max_bytes: int = MAX_BYTES,
    stdin: bytes = b"",
) -> bytes | None:
    """None if the program is missing or fails; or `NoAnswer`."""
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))  # never a program that the project brings
    if not (found := shutil.which(argv[0], path=path)):
        return None
    try:
        program = Program(
            [found, *argv[1:]], _SECONDS, cwd=cwd, env={**env, "PATH": path}, max_bytes=max_bytes + 1, stdin=stdin
        )
    except (OSError, ValueError):
        return None
    outcome = program.outcome()
    if len(outcome.stdout) > max_bytes:
        raise NoAnswer("its answer is too large")
    if outcome.code is None:
        raise NoAnswer("it did not answer in time")
    return outcome.stdout if outcome.code in fine else None


def names_in(data: bytes) -> list[str]:
    return [os.fsdecode(name) for name in data.split(b"\0") if name]
