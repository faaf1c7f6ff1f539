"""Asking the installed PHP."""

import os
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from audit.code.model import CheckRun
from audit.system.programs import Program

_SECONDS = 10
_MEMORY_SECONDS = 60
_DESCRIBE = "echo PHP_VERSION, ' ', join(' ', array_merge(get_declared_classes(), get_declared_interfaces()));"
_ERRORS_TO_STDERR = ("-d", "display_errors=stderr", "-d", "log_errors=0", "-d", "html_errors=0")


class Installed(NamedTuple):
    version: tuple[int, ...] = ()
    classes: frozenset[str] = frozenset()  # in lower case


_asked: dict[tuple[str, str | None], tuple[float, Installed]] = {}


def start(run: CheckRun, arguments: Sequence[str], stdin: bytes = b"") -> Program | None:
    """None without PHP. It starts outside the project, so that nothing there can stand in for it."""
    argv = [os.path.expanduser(run.config.php.binary), *_ERRORS_TO_STDERR, *arguments]
    try:
        return run.start(argv, "/", _SECONDS, stdin)
    except OSError:
        return None


def installed(run: CheckRun) -> Installed:
    key = run.config.php.binary, run.env.get("PATH")
    if key not in _asked or time.monotonic() > _asked[key][0]:
        program = start(run, ["-r", _DESCRIBE])
        version, _, classes = (program.outcome().out if program else "").lower().partition(" ")
        numbers = tuple(int(part) for part in version.split(".")[:2] if part.isdecimal())
        _asked[key] = time.monotonic() + _MEMORY_SECONDS, Installed(numbers, frozenset(classes.split()))
    return _asked[key][1]


@cache
def builtin_classes() -> dict[str, str]:
    """By their lower case. The server may have a newer PHP, or more extensions, than this machine."""
    lines = Path(__file__).with_name("builtin_classes.txt").read_text().splitlines()
    return {name.lower(): name for line in lines if not line.startswith("#") for name in line.split()}
