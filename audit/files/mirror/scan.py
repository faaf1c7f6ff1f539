"""Bringing a mirror up to the disk at some paths. A full scan is the same, with the root as its one path."""

import os
import time
from collections.abc import Collection
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import Protocol

from msgspec.structs import replace

from audit.files.coverage import Coverage
from audit.files.repositories import is_worktree
from storage.file_state import Skip
from storage.mirror.tree import Entry, TreeFile

_INT64 = 2**63
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
_ATTEMPTS, _MAX_DEPTH = 3, 200
_PATHS_PER_PAUSE, _BYTES_PER_PAUSE = 2000, 8 << 20
_OPEN = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


class Keeper(Protocol):
    """What a scan asks of its mirror."""

    def watch(self, path: bytes) -> None: ...

    def admits(self, size: int) -> bool: ...

    def pause(self) -> None:
        """Commits, and may end the scan with an exception."""


class Scan:
    def __init__(self, root: bytes, file: TreeFile, coverage: Coverage, keeper: Keeper, *, remember: bool) -> None:
        """`remember` keeps what is replaced, for the calls that are running."""
        self._root, self._file, self._coverage, self._keeper = root, file, coverage, keeper
        self._remember = remember
        self._is_uncovering = False
        self._linked: set[int] = set()
        self._paths = self._bytes = 0

    def run(self, paths: Collection[bytes]) -> None:
        for path in sorted(paths):
            if self._is_own_start(path, paths):
                self._visit(path, self._file.entry(path))
        if self._linked and self._root not in paths:  # only the name that was written to is reported
            for path in self._file.names_of(self._linked):
                self._visit(path, self._file.entry(path))

    def _is_own_start(self, path: bytes, paths: Collection[bytes]) -> bool:
        """Whether it lies in a mirrored folder, and is not reached from another of the paths."""
        if path == self._root:
            return True
        folder = above = os.path.dirname(path)
        while above not in paths and len(above) > len(self._root):
            above = os.path.dirname(above)
        return above not in paths and is_open_folder(self._file.entry(folder))

    def _visit(self, path: bytes, old: Entry | None) -> None:
        self._paths += 1
        if (self._paths > _PATHS_PER_PAUSE or self._bytes > _BYTES_PER_PAUSE) and not self._is_uncovering:
            self._paths = self._bytes = 0
            self._keeper.pause()
        try:
            new = _look(path)
        except (FileNotFoundError, NotADirectoryError):
            self._replace(path, old, None)
            return
        except OSError:
            return
        if S_ISDIR(new.mode):
            self._visit_folder(path, old, new)
            return
        if new.links > 1:  # its folder hears nothing of a write through another name
            self._keeper.watch(path)
        if not (old and old.has_stamp_of(new)):
            self._visit_file(path, old, new)

    def _visit_folder(self, path: bytes, old: Entry | None, new: Entry) -> None:
        names, skipped = self._list(path)
        new = replace(new, size=0, links=0, ctime_ns=0, mtime_ns=new.mtime_ns if skipped else 0, skipped=skipped)
        is_same_folder = old is not None and S_ISDIR(old.mode) and old.inode == new.inode
        if old and is_same_folder and old.skipped != skipped:
            self._change_cover(path, new, names)
            return
        if old and S_ISDIR(old.mode) and (old.rights, old.skipped) == (new.rights, skipped) and not skipped:
            if not is_same_folder:
                self._file.put(path, new)
        elif not (old and is_same_folder and old.rights == new.rights):
            self._replace(path, old, new)
        if not skipped:
            self._visit_names(path, names, self._file.entries_in(path) if old else {})

    def _change_cover(self, path: bytes, new: Entry, names: list[bytes]) -> None:
        """A folder that is newly left out has not lost its files, and one that is newly taken in has not made them."""
        for name, old in self._file.entries_in(path).items():
            if not os.path.lexists(inside := path + b"/" + name):
                self._replace(inside, old, None)
        remember, is_uncovering = self._remember, self._is_uncovering
        self._remember, self._is_uncovering = False, True
        self._file.remove_below(path, remember=False)
        self._file.put(path, new)
        self._visit_names(path, names, {})
        self._remember, self._is_uncovering = remember, is_uncovering

    def _visit_names(self, folder: bytes, names: list[bytes], known: dict[bytes, Entry]) -> None:
        prefix = folder + b"/"
        for name in names:
            self._visit(prefix + name, known.pop(name, None))
        for name, old in known.items():
            self._replace(prefix + name, old, None)

    def _list(self, folder: bytes) -> tuple[list[bytes], Skip | None]:
        text = os.fsdecode(folder)
        if skipped := self._coverage.refusal(text, is_folder=True):
            return [], skipped
        if folder.count(b"/") > _MAX_DEPTH or not os.access(folder, os.R_OK | os.X_OK):
            return [], "unreadable"
        self._keeper.watch(folder)
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            return [], "unreadable"
        has_own_mirror = b".git" in names and folder != self._root and is_worktree(text)
        return ([], "excluded") if has_own_mirror else (names, None)

    def _visit_file(self, path: bytes, old: Entry | None, new: Entry) -> None:
        new, data = self._read(path, new)
        if new.links > 1 or (old and old.links > 1):
            self._linked |= {new.inode, (old or new).inode}
        if old and self._is_unchanged(old, new, data):
            self._file.put(path, new if data is None else replace(new, pack=old.pack, start=old.start))
            return
        if data is not None:
            self._add_content(new, data)
        self._replace(path, old, new)

    def _is_unchanged(self, old: Entry, new: Entry, data: bytes | None) -> bool:
        if (old.rights, old.size) != (new.rights, new.size):
            return False
        if data is None:
            return (old.inode, old.mtime_ns) == (new.inode, new.mtime_ns)
        return bool(old.pack) and self._file.content(old) == data

    def _add_content(self, entry: Entry, data: bytes) -> None:
        if self._keeper.admits(entry.size):
            self._bytes += entry.size
            entry.pack, entry.start = self._file.add_content(data)
        else:
            entry.skipped = "room"

    def _read(self, path: bytes, entry: Entry) -> tuple[Entry, bytes | None]:
        """A file that has long been at rest needs no second look: a change would leave it a later `ctime`."""
        if self._coverage.has_patterns and (skipped := self._coverage.refusal(os.fsdecode(path), is_folder=False)):
            return replace(entry, skipped=skipped), None
        for _ in range(_ATTEMPTS):
            is_file = S_ISREG(entry.mode)
            if not (is_file or S_ISLNK(entry.mode)):
                return replace(entry, skipped="special"), None
            if is_file and entry.size >= self._coverage.max_bytes:
                return replace(entry, skipped="large"), None
            is_recent = _is_recent(entry.ctime_ns)
            try:
                data = _read_file(path, entry.size) if is_file else os.readlink(path)
                if len(data) == entry.size and not is_recent:
                    return entry, data
                again = _look(path)
            except OSError:
                return replace(entry, skipped="unreadable", ctime_ns=0), None
            if len(data) == entry.size and again.has_stamp_of(entry):
                return replace(entry, ctime_ns=0), data
            entry = again
        return replace(entry, skipped="unsteady"), None

    def _replace(self, path: bytes, old: Entry | None, new: Entry | None) -> None:
        if not (old or new):
            return
        if old and is_open_folder(old) and not is_open_folder(new):
            self._file.remove_below(path, remember=self._remember)
        if self._remember:
            self._file.remember(path, old)
        if new:
            self._file.put(path, new)
        else:
            self._file.remove(path)


def is_open_folder(entry: Entry | None) -> bool:
    """Whether all that it holds has an entry too."""
    return bool(entry and S_ISDIR(entry.mode) and not entry.skipped)


def _look(path: bytes) -> Entry:
    status = os.lstat(path)
    mode, inode, _, links, uid, gid, size = status[:7]
    return Entry(mode, uid, gid, size, inode % _INT64, links, status.st_mtime_ns % _INT64, status.st_ctime_ns % _INT64)


def _is_recent(ctime_ns: int) -> bool:
    return time.time_ns() - ctime_ns < (_TICK_NS if ctime_ns % 10**9 else _COARSE_TICK_NS)


def _read_file(path: bytes, size: int) -> bytes:
    descriptor = os.open(path, _OPEN)
    try:
        return os.read(descriptor, size + 1)
    finally:
        os.close(descriptor)
