"""Private files, atomic writes and file locks."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK_POLL_SECONDS = 0.0005


def open_private(path: str | Path, flags: int = os.O_RDWR | os.O_CREAT) -> int:
    """Also serves as the `opener` of `open`."""
    return os.open(path, flags, 0o600)


def write_atomically(
    path: Path, data: bytes, mode: int = 0o600, owner: tuple[int, int] | None = None, *, durable: bool = True
) -> None:
    """Readers see the old file or the whole new one, and if `durable`, the new one is on disk when this returns."""
    draft = path.with_name(f".audit-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=open_private) as file:
            file.write(data)
            file.flush()
            if owner:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), *owner)
            os.fchmod(file.fileno(), mode)
            if durable:
                os.fsync(file.fileno())
        (rename_durably if durable else os.replace)(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def rewrite(path: Path, data: bytes) -> None:
    """Replace the content of a user's file atomically, through a symlink, keeping its mode and owner."""
    target = path.resolve()
    if target.exists():
        status = target.stat()
        write_atomically(target, data, status.st_mode & 0o7777, (status.st_uid, status.st_gid))
    else:
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(target, data)


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    flush(target.parent)


def flush(path: str | Path) -> None:
    """Wait until a file, or the names in a folder, are on disk."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def file_lock(path: str | Path, patience: float) -> Iterator[int]:
    """Hold an exclusive lock, or raise `TimeoutError`. It lasts for as long as any process has the descriptor."""
    descriptor = open_private(path)
    try:
        deadline = time.monotonic() + patience
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{path} is locked")
            time.sleep(_LOCK_POLL_SECONDS)
        yield descriptor
    finally:
        os.close(descriptor)


def is_locked(path: str | Path, patience: float = 0) -> bool:
    try:
        with file_lock(path, patience):
            return False
    except TimeoutError:
        return True


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
