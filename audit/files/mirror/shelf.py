"""The folder that holds all mirrors, and the room that they may take together."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from audit.system.home import Home
from storage.digest import sha256_of
from storage.disk import file_lock, room_for_contents
from storage.mirror import cache
from storage.mirror.marks import MarkFile

UNUSED_DAYS = 14

_IDLE_SECONDS = 3600  # a mirror that was not used for this long gives way to one that needs the room
_FREE_SHARE, _LEAST_FREE, _MOST_FREE = 0.1, 100 << 20, 2 << 30  # of the disk, what stays free
_SUFFIX = ".tree"


class Shelf:
    def __init__(self, home: Home) -> None:
        self.folder = f"{home.data}/mirrors"
        self._marks = f"{self.folder}/marks.db"

    def file_of(self, root: str) -> str:
        return f"{self.folder}/{sha256_of(os.fsencode(root))[:16]}{_SUFFIX}"

    def files(self) -> list[str]:
        with suppress(FileNotFoundError):
            return [f"{self.folder}/{name}" for name in os.listdir(self.folder) if name.endswith(_SUFFIX)]
        return []

    def has_marks(self) -> bool:
        return os.path.exists(self._marks)

    def marks(self) -> MarkFile:
        return MarkFile(self._marks)

    def room(self, budget: int) -> int:
        """In bytes; negative where the mirrors take too much."""
        room = budget - sum(map(cache.size, self.files()))
        share = int(shutil.disk_usage(self.folder).total * _FREE_SHARE)
        return int(min(room, room_for_contents(self.folder, min(max(share, _LEAST_FREE), _MOST_FREE))))

    def make_room(self) -> bool:
        """Removes the mirror that has been idle for longest; False if all are in use."""
        return any(self._remove(file, _IDLE_SECONDS) for file in sorted(self.files(), key=last_use))

    def remove_unused(self, seconds: float) -> None:
        for file in self.files():
            self._remove(file, seconds)

    def is_due(self, seconds: float) -> bool:
        """True once in that time, for whoever then removes what has expired."""
        stamp = Path(self.folder, "expired")
        if stamp.exists() and time.time() - stamp.stat().st_mtime < seconds:
            return False
        was_there = stamp.exists()
        stamp.touch(0o600)
        return was_there

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _remove(self, file: str, idle_seconds: float) -> bool:
        if time.time() - last_use(file) >= idle_seconds:
            with suppress(TimeoutError), file_lock(lock_of(file), 0):
                cache.delete(file)
                return True
        return False


def lock_of(file: str) -> str:
    """Whoever reads or writes the mirror holds it, and touches it."""
    return f"{file}.lock"


def last_use(file: str) -> float:
    with suppress(OSError):
        return os.stat(lock_of(file)).st_mtime
    return 0
