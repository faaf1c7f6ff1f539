"""Where files lie. Saving and undo look, read and write through a `Place`, and so are the same on any machine."""

import os
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from glob import iglob
from itertools import islice
from pathlib import Path

from audit.model.paths import real_path
from storage import disk
from storage.file_state import path_text
from storage.route import Route, full_name, machine_of

MAX_NAMES = 200_000  # more than fit on a command line
_WITH_A_CLASS = r"\[[^][]*(?:\[:\w+:\][^][]*)+\]"  # `glob` knows no `[[:digit:]]`, and any character covers it

Owner = tuple[int, int]


class Place(ABC):
    """Paths are absolute. A method does what its namesake in `os` does, and raises `OSError` as that would."""

    FILES_AT_ONCE = 1  # how many are best looked at, and then changed, together

    def __init__(self, route: Route = ()) -> None:
        self.route, self.machine = route, machine_of(route)

    def name(self, path: str) -> str:
        """As the journal and the user know the file."""
        return path_text(full_name(self.machine, path))

    @abstractmethod
    def refresh(self, paths: Iterable[str]) -> None:
        """Look at these anew, all at once. A place that is far away answers from what it last saw."""

    @abstractmethod
    def expect_reads(self, paths: Iterable[str]) -> None:
        """These files are about to be read."""

    @abstractmethod
    def lstat(self, path: str) -> os.stat_result: ...

    @abstractmethod
    def realpath(self, path: str) -> str: ...

    @abstractmethod
    def readlink(self, path: str) -> bytes: ...

    @abstractmethod
    def listdir(self, path: str) -> list[str]: ...

    @abstractmethod
    def glob(self, pattern: str, cwd: str) -> list[str]: ...

    @abstractmethod
    def read(self, path: str, max_bytes: int) -> tuple[os.stat_result, bytes | None]:
        """No bytes of what is no regular file, is too large, or has changed meanwhile."""

    @abstractmethod
    def may_read(self, path: str) -> bool: ...

    @abstractmethod
    def may_write(self, path: str) -> bool: ...

    @abstractmethod
    def geteuid(self) -> int: ...

    @abstractmethod
    def replace(self, path: str, data: bytes, mode: int, owner: Owner | None) -> None:
        """Atomically."""

    @abstractmethod
    def overwrite(self, path: str, data: bytes) -> None:
        """In its inode."""

    @abstractmethod
    def symlink(self, target: bytes, path: str) -> None: ...

    @abstractmethod
    def makedirs(self, path: str, mode: int = 0o777) -> None:
        """Unless it is there."""

    @abstractmethod
    def rename(self, source: str, path: str) -> None: ...

    @abstractmethod
    def unlink(self, path: str) -> None: ...

    @abstractmethod
    def rmdir(self, path: str) -> None: ...

    @abstractmethod
    def lchown(self, path: str, owner: Owner) -> None: ...

    @abstractmethod
    def chmod(self, path: str, mode: int) -> None: ...

    @abstractmethod
    def flush(self, path: str) -> None:
        """Any thread may call it."""

    @contextmanager
    def together(self) -> Iterator[set[str]]:
        """Inside, `replace` and `unlink` may be put off. At the end, the set has the paths for which they failed."""
        yield set()

    def stat(self, path: str) -> os.stat_result:
        return self.lstat(self.realpath(path))

    def lexists(self, path: str) -> bool:
        return bool(_mode(self.lstat, path))

    def exists(self, path: str) -> bool:
        return bool(_mode(self.stat, path))

    def islink(self, path: str) -> bool:
        return stat.S_ISLNK(_mode(self.lstat, path))

    def isdir(self, path: str) -> bool:
        return stat.S_ISDIR(_mode(self.stat, path))

    def isfile(self, path: str) -> bool:
        return stat.S_ISREG(_mode(self.stat, path))


def _mode(status_of: Callable[[str], os.stat_result], path: str) -> int:
    try:
        return status_of(path).st_mode
    except (OSError, ValueError):
        return 0


class ThisMachine(Place):
    def refresh(self, paths: Iterable[str]) -> None:
        """Each look is a new one."""

    def expect_reads(self, paths: Iterable[str]) -> None:
        """One by one is as fast."""

    def lstat(self, path: str) -> os.stat_result:
        return os.lstat(path)

    def stat(self, path: str) -> os.stat_result:
        return os.stat(path)

    def realpath(self, path: str) -> str:
        return real_path(path)

    def readlink(self, path: str) -> bytes:
        return os.readlink(os.fsencode(path))

    def listdir(self, path: str) -> list[str]:
        return os.listdir(path)

    def glob(self, pattern: str, cwd: str) -> list[str]:
        pattern = re.sub(_WITH_A_CLASS, "?", pattern).replace("[^", "[!")
        try:
            return sorted(islice(iglob(pattern, root_dir=cwd, recursive=True), MAX_NAMES))
        except ValueError:  # no file's name holds a NUL, or half of an emoji
            return []

    def read(self, path: str, max_bytes: int) -> tuple[os.stat_result, bytes | None]:
        """By now the path may be a pipe or a link, and the file may be growing."""
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_size >= max_bytes:
                return status, None
            data = file.read(status.st_size + 1)
            is_steady = len(data) == status.st_size and os.fstat(file.fileno()).st_ctime_ns == status.st_ctime_ns
            return status, data if is_steady else None

    def may_read(self, path: str) -> bool:
        return os.access(path, os.R_OK)

    def may_write(self, path: str) -> bool:
        return os.access(path, os.W_OK)

    def geteuid(self) -> int:
        return os.geteuid()

    def replace(self, path: str, data: bytes, mode: int, owner: Owner | None) -> None:
        disk.write_atomically(Path(path), data, mode, owner, durable=False)

    def overwrite(self, path: str, data: bytes) -> None:
        with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
            file.write(data)
            file.truncate()

    def symlink(self, target: bytes, path: str) -> None:
        os.symlink(target, path)

    def makedirs(self, path: str, mode: int = 0o777) -> None:
        if not self.isdir(path):
            os.makedirs(path, mode, exist_ok=True)

    def rename(self, source: str, path: str) -> None:
        os.rename(source, path)

    def unlink(self, path: str) -> None:
        os.unlink(path)

    def rmdir(self, path: str) -> None:
        os.rmdir(path)

    def lchown(self, path: str, owner: Owner) -> None:
        os.lchown(path, *owner)

    def chmod(self, path: str, mode: int) -> None:
        os.chmod(path, mode)

    def flush(self, path: str) -> None:
        disk.flush(path)


HERE: Place = ThisMachine()
