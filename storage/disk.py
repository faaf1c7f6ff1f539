"""Private files, atomic writes and file locks."""

import fcntl
import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK_POLL_SECONDS = 0.0005
_COPIES_ON_DISK, _SPARE_BYTES = 2, 1 << 20  # the WAL holds a content as well; events need room too


def open_private(path: str | Path, flags: int = os.O_RDWR | os.O_CREAT) -> int:
    """Also serves as the `opener` of `open`."""
    return os.open(path, flags, 0o600)


def room_for_contents(folder: str, spare: int = _SPARE_BYTES) -> float:
    """The bytes of files that a database there can take, with `spare` left free. Some file systems state no size."""
    with suppress(OSError):
        if (disk := os.statvfs(folder)).f_blocks:
            free = disk.f_frsize * (disk.f_bavail if os.geteuid() else disk.f_bfree)
            return (free - spare) / _COPIES_ON_DISK
    return math.inf


def draft_name() -> str:
    return f".audit-{os.urandom(6).hex()}.tmp"


def is_draft_name(name: str) -> bool:
    return bool(re.fullmatch(r"\.audit-[0-9a-f]{12}\.tmp", name))


def write_atomically(
    path: Path, data: bytes, mode: int = 0o600, owner: tuple[int, int] | None = None, *, durable: bool = True
) -> None:
    """Readers see the old file or the whole new one, and if `durable`, the new one is on disk when this returns."""
    draft = path.with_name(draft_name())
    try:
        with open(draft, "xb", opener=open_private) as file:
            file.write(data)
            file.flush()
            if owner:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), *owner)
                _copy_attributes(path, file.fileno())
            os.fchmod(file.fileno(), mode)
            if durable:
                os.fsync(file.fileno())
        (rename_durably if durable else os.replace)(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _copy_attributes(path: Path, descriptor: int) -> None:
    """A user's file keeps its ACL and its label, but no capability that was granted to other bytes."""
    with suppress(AttributeError, OSError):  # macOS, or no file yet
        for name in set(os.listxattr(path, follow_symlinks=False)) - {"security.capability"}:
            with suppress(OSError):
                os.setxattr(descriptor, name, os.getxattr(path, name, follow_symlinks=False))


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
