"""What is known of another machine's files, from the records that `helpers.sh` has sent."""

import errno
import glob
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterable

from msgspec import Struct

_MAX_LINKS = 40
_STATUS = re.compile(rb"(\w+) (\d+) (\d+) (\d+) (\d+) (\d+) (-?\d+) \S+ [\d:]+\.?(\d*) \S+ (.*)\n", re.DOTALL)


class Unseen(Exception):
    """The answer takes another look at this real path."""

    def __init__(self, path: str) -> None:
        self.path = path


class Entry(Struct):
    error: int = 0  # that `lstat` gives
    status: os.stat_result | None = None
    rights: str = ""
    link: bytes | None = None
    data: bytes | None = None  # perhaps only its beginning


class Picture:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}  # this and the next by real path
        self.listings: dict[str, set[str]] = {}  # they may hold names that are absent
        self.globs: dict[str, list[str]] = {}
        self.anchors: dict[str, str] = {}
        self.batches: dict[str, bytes] = {}
        self.user: int | None = None
        self._real_folders = {"/": "/"}

    def take_in(self, records: Iterable[bytes]) -> None:
        for record in records:
            _READERS[record[:1]](self, record[1:])

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.entries.pop(path, None)
        self.listings.clear()
        self.globs.clear()

    def forget_folders(self) -> None:
        self._real_folders = {"/": "/"}

    def is_a_folder(self, path: str) -> bool:
        """False where that is not known."""
        return path in self._real_folders

    def realpath(self, path: str, links: int = _MAX_LINKS) -> str:
        if real := self._real_folders.get(path):
            return real
        real = self.in_real_folder(path, links)
        if real in self._real_folders or (link := self.entry(real).link) is None or not links:
            return self._real_folders.get(real, real)
        return self.realpath(posixpath.join(posixpath.dirname(real), os.fsdecode(link)), links - 1)

    def in_real_folder(self, path: str, links: int = _MAX_LINKS) -> str:
        folder, name = posixpath.split(path)
        return _normal(posixpath.join(self.realpath(_single_root(folder), links), name))

    def entry(self, real: str) -> Entry:
        if entry := self.entries.get(real):
            return entry
        folder, name = posixpath.split(real)
        if folder in self.listings and name not in self.listings[folder]:
            return Entry(errno.ENOENT)
        if self._real_folders.get(folder) != folder:
            around = self.entry(folder)
            if around.error or (around.status and not stat.S_ISDIR(around.status.st_mode)):
                return Entry(around.error or errno.ENOTDIR)
        raise Unseen(real)

    def _real_folder(self, record: bytes) -> None:
        given, real = _fields(record)
        self._real_folders[_single_root(given)] = real = _normal(real)
        while self._real_folders.get(real) != real:
            self._real_folders[real] = real
            real = posixpath.dirname(real)

    def _absent(self, record: bytes) -> None:
        self.entries[_normal(_fields(record)[0])] = Entry(errno.ENOENT)

    def _present(self, record: bytes) -> None:
        path, rights = _fields(record)
        self._existing(path).rights = rights

    def _link(self, record: bytes) -> None:
        path, _, target = record.partition(b"\0")
        self._existing(os.fsdecode(path)).link = target.removesuffix(b"\n")

    def _existing(self, path: str) -> Entry:
        """One answer may describe a path several times, and give its status once."""
        entry = self.entries.setdefault(_normal(path), Entry())
        entry.error = 0
        return entry

    def _content(self, record: bytes) -> None:
        path, _, data = record.partition(b"\0")
        self.entries[_normal(os.fsdecode(path))].data = data

    def _batch(self, record: bytes) -> None:
        name, _, data = record.partition(b"\0")
        self.batches[name.decode()] = data

    def _status(self, record: bytes) -> None:
        if not (found := _STATUS.fullmatch(record)):
            raise ValueError(record)
        size, uid, gid, inode, links, seconds = map(int, found.groups()[1:7])
        times = {"st_mtime_ns": seconds * 10**9 + int(found[8].ljust(9, b"0"))}
        folder, _, name = os.fsdecode(found[9]).rpartition("/")
        real = self._real_folders.get(_single_root(folder), folder)
        if (entry := self.entries.get(_normal(f"{real}/{name}"))) and not entry.error:
            fields = (int(found[1], 16), inode, 0, links, uid, gid, size, seconds, seconds, seconds)
            status = os.stat_result(fields, times)
            if entry.status and not is_same(entry.status, status):
                entry.data = None
            entry.status = status

    def _listing(self, record: bytes) -> None:
        folder, *paths = _fields(record)
        self._real_folders[_normal(folder)] = _normal(folder)
        self.listings[_normal(folder)] = set(map(posixpath.basename, paths))

    def _glob(self, record: bytes) -> None:
        base, pattern, *paths = _fields(record)
        self.globs[for_the_shell(glob.escape(base)) + pattern] = paths

    def _hello(self, record: bytes) -> None:
        named = zip(("home", "start"), _fields(record), strict=True)
        self.anchors = {name: folder for name, folder in named if folder.startswith("/")}

    def _user(self, record: bytes) -> None:
        self.user = int(_fields(record)[0])


def is_same(one: os.stat_result, other: os.stat_result) -> bool:
    return one == other and one.st_mtime_ns == other.st_mtime_ns


def for_the_shell(pattern: str) -> str:
    """Shells differ in what they make of a backslash and of `[^`."""
    return pattern.replace("\\", "[\\\\]").replace("[^", "[!")


def _fields(record: bytes) -> list[str]:
    return os.fsdecode(record).split("\0")[:-1]


def _single_root(path: str) -> str:
    return "/" + path.strip("/")


def _normal(path: str) -> str:
    return posixpath.normpath(_single_root(path))


_READERS: dict[bytes, Callable[[Picture, bytes], None]] = {
    b"R": Picture._real_folder,
    b"A": Picture._absent,
    b"F": Picture._present,
    b"L": Picture._link,
    b"C": Picture._content,
    b"B": Picture._batch,
    b"S": Picture._status,
    b"D": Picture._listing,
    b"G": Picture._glob,
    b"H": Picture._hello,
    b"U": Picture._user,
}
