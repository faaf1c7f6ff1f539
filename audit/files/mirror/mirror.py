"""The mirror of one tree: locking it, bringing it up to date within a time and a budget, and asking what it holds."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from audit.config.files import MEGABYTE, BackupSettings
from audit.files.coverage import Coverage
from audit.files.mirror import watcher
from audit.files.mirror.scan import Scan, is_open_folder
from audit.files.mirror.shelf import Shelf, lock_of
from audit.redact.redactor import Redactor
from audit.system.background import detach
from audit.system.home import Home
from storage.disk import file_lock, is_locked, room_for_contents
from storage.mirror import cache
from storage.mirror.tree import TreeFile

_LAYOUT = 2  # a mirror of another layout is built anew
_SHARE_FOR_CONTENTS = 0.9  # the rest is for the entries of the files that did not fit
_SPARE_BYTES = 16 << 20
_JOB_PATIENCE, _LOCK_PATIENCE = 600, 0.05
_TOO_LARGE = "its list of files alone is more than [backup] mirror_mb, or the disk, has room for"


class Unavailable(Exception):
    """The mirror cannot say how the tree stands now."""


class Late(Unavailable):
    """With more time, it could."""


class _Overflow(Exception):
    pass


class Mirror:
    def __init__(self, root: str, home: Home, settings: BackupSettings, redactor: Redactor) -> None:
        self.root, self.key, self.shelf = root, os.fsencode(root), Shelf(home)
        self._home, self._settings, self._redactor = home, settings, redactor
        self._path, self._budget = self.shelf.file_of(root), int(settings.mirror_mb * MEGABYTE)
        self._on_pause: Callable[[], object] = lambda: None
        self._deadline, self._watcher = math.inf, watcher.shared
        self._room: int | None = None
        self._has_made_room = self._is_watching = self._is_job = False
        self.id = ""
        self.file: TreeFile

    @contextmanager
    def current(self, seconds: float, on_pause: Callable[[], object] = lambda: None) -> Iterator[TreeFile]:
        """Locked and up to date, or `Unavailable`. What was scanned until then is kept."""
        self._deadline, self._on_pause = time.monotonic() + seconds, on_pause
        with self.locked(seconds) as file:
            self.refresh()
            yield file

    @contextmanager
    def locked(self, seconds: float) -> Iterator[TreeFile]:
        try:
            if not os.path.isdir(self.shelf.folder):
                os.mkdir(self.shelf.folder, 0o700)
            with file_lock(lock_of(self._path), seconds) as lock:
                os.utime(lock)
                self.file = TreeFile(self._path)
                try:
                    yield self.file
                finally:
                    self.file.rollback()
        except TimeoutError as error:
            raise Late from error
        except (OSError, cache.CacheError) as error:
            if cache.is_damage(error):
                cache.delete(self._path)
            raise Unavailable(str(error)) from error

    def prepare(self, seconds: float) -> None:
        """What takes longer goes on in a process of its own."""
        try:
            with self.current(seconds):
                pass
        except Late:
            self.start_job()
        except Unavailable:
            pass

    def retry_if_cramped(self) -> None:
        """What had no room gets another chance where there is plenty now, and no call is running."""
        if self._room_for_contents() < self._budget / 2 or self.shelf.marks().earliest(self.key) is not None:
            return
        with suppress(Unavailable), self.locked(0) as file:
            status = file.status()
            if status and (status.problem or any(each.skipped == "room" for _, each in file.skipped_below(self.key))):
                cache.delete(self._path)

    def start_job(self) -> None:
        descriptors, arguments = ([self._watcher.descriptor], [self._watcher.file]) if self._watcher else ([], [])
        with suppress(OSError):
            if not is_locked(self._job_lock(watching=bool(self._watcher))):
                detach("mirror", self._home, self.root, *descriptors, *arguments, pass_fds=descriptors)

    def run_job(self) -> None:
        """It ends early once the mirrors are gone. Without a watcher, it gives way to a job that has one."""
        self._on_pause, self._is_job = self._give_way, True
        lock = self._job_lock(watching=bool(self._watcher))
        with suppress(OSError, Unavailable), file_lock(lock, _LOCK_PATIENCE), self.locked(_JOB_PATIENCE):
            self.refresh()
            self.drop_garbage()
        cache.close_and_flush(self._path)

    def drop_garbage(self) -> None:
        self.file.drop_garbage(self.shelf.marks().earliest(self.key))

    def holds(self, path: bytes) -> bool:
        """Whether it can tell how this path stood, be it that nothing was there."""
        if not (path + b"/").startswith(self.key + b"/"):
            return False
        if entry := self.file.entry(path):
            return not entry.skipped
        while path != self.key and not (entry := self.file.entry(path := os.path.dirname(path))):
            pass
        return is_open_folder(entry)

    def fits_the_journal(self) -> bool:
        """Whether the disk could take all that it holds once more."""
        return room_for_contents(self.shelf.folder, _SPARE_BYTES) > cache.size(self._path)

    def doubt_the_watch(self, seconds: float) -> None:
        if self._watcher:
            with self.locked(seconds):
                self._watcher.doubt(self.key)

    def watch(self, path: bytes) -> None:
        if self._is_watching and self._watcher:
            self._is_watching = self._watcher.watch(self.key, path)

    def admits(self, size: int) -> bool:
        """Sizes count as they are until the next pause, which measures what compression has left of them."""
        if self._room is None:
            self._room = self._room_for_contents()
        if size > self._room and not self._has_made_room:
            self._has_made_room = True
            self.drop_garbage()
            while size > self._room_for_contents() and self.shelf.make_room():
                pass
            self._room = self._room_for_contents()
        if is_admitted := size <= self._room:
            self._room -= size
        return is_admitted

    def pause(self) -> None:
        self.file.commit()
        self._room = None
        if self._has_made_room and self._room_for_contents() >= MEGABYTE:
            self._has_made_room = False
        while self.shelf.room(self._budget) < 0:
            if not self.shelf.make_room():
                raise _Overflow
        self._on_pause()
        if time.monotonic() > self._deadline or not os.path.exists(self._path):
            raise Late

    def refresh(self) -> None:
        settings = self._settings
        fingerprint = repr((_LAYOUT, settings.paths, settings.exclude, settings.max_mb, settings.mirror_mb))
        status = self.file.status()
        if not status or status.settings != fingerprint:
            self.file.begin_anew(self.key, fingerprint)
            status = self.file.status()
        if not status or status.problem:
            raise Unavailable(status and status.problem)
        self.id = status.id
        touched = self._watcher.touched(self.key, f"{self.id} {_inode(self.root)}") if self._watcher else {self.key: 0}
        if not touched:
            return
        if self._is_job and not status.is_complete:  # calls wait for the first build, but need not wait for the disk
            self.file.put_off_flushes()
        try:
            self._scan(touched)
        except _Overflow:
            self.file.begin_anew(self.key, fingerprint, _TOO_LARGE)
            raise Unavailable(_TOO_LARGE) from None
        if self._watcher:
            self._watcher.forget(self.key, touched)

    def _scan(self, touched: dict[bytes, int]) -> None:
        self._is_watching = bool(self._watcher and self._watcher.is_watching(self.key))
        coverage = Coverage(self._settings, self._home, self.root, self._redactor)
        remember = self.shelf.marks().earliest(self.key) is not None
        Scan(self.key, self.file, coverage, self, remember=remember).run(touched)
        self.file.mark_complete()
        self.file.commit()

    def _room_for_contents(self) -> int:
        return self.shelf.room(int(self._budget * _SHARE_FOR_CONTENTS))

    def _give_way(self) -> None:
        if not self._watcher and is_locked(self._job_lock(watching=True)):
            raise Late

    def _job_lock(self, *, watching: bool) -> Path:
        return Path(f"{self._path}.{'watching' if watching else 'building'}")


def _inode(path: str) -> int:
    with suppress(OSError):
        return os.lstat(path).st_ino
    return 0
