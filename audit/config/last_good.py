"""The bytes of a configuration file or, where it has a mistake, those of the last good copy that a hook has kept."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from audit.system import machine
from audit.system.home import Home
from storage.disk import write_atomically
from storage.errors import Failure

ROOTS_COPY = machine.STATE / "policy.last-good.toml"


class Usable(Struct, frozen=True):
    data: bytes
    problem: str | None = None  # of the file itself


def usable(home: Home, path: Path, check: Callable[[bytes], object], *, keep: bool) -> Usable:
    """`check` raises `Failure` for a mistake. With `keep`, a good file becomes the copy."""
    copy = _copies(home)[path]
    try:
        data = read(path)
        check(data)
    except Failure as problem:
        return _first_good((ROOTS_COPY, copy) if path == machine.POLICY else (copy,), check, problem)
    with suppress(Failure, OSError):
        if keep and read(copy) != data:
            write_atomically(copy, data)
    return Usable(data)


def is_known_good(home: Home) -> bool:
    """Whether a hook has found no mistake in the files as they are now."""
    try:
        return all(read(path) == read(copy) for path, copy in _copies(home).items())
    except Failure:
        return False


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        if os.access(path, os.F_OK, follow_symlinks=False):
            raise Failure(f"{path} links to {path.readlink()}, which is not there; mend or remove the link") from None
        if path == machine.POLICY and machine.is_installed():
            raise Failure(f"{path} is missing; put it back, or an empty file to do without a policy") from None
        return b""
    except OSError as error:
        raise Failure(f"{path} cannot be read ({error.strerror}); check its permissions") from error


def _first_good(copies: tuple[Path, ...], check: Callable[[bytes], object], problem: Failure) -> Usable:
    for copy in filter(os.path.exists, copies):
        with suppress(Failure):
            data = read(copy)
            check(data)
            return Usable(data, f"{problem} (the last good configuration is in force)")
    return Usable(b"", f"{problem} (the defaults are in force)")


@lru_cache(maxsize=2)
def _copies(home: Home) -> dict[Path, Path]:
    """The last good copy of each file."""
    return {home.config_file: home.data / "config.last-good.toml", machine.POLICY: home.data / "policy.last-good.toml"}
