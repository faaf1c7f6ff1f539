"""The `Place` at the end of a route. It fetches at once what it is told to expect, and anything else when asked."""

import errno
import glob
import os
import posixpath
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, TypeVar

from audit.files.place import MAX_NAMES, Owner, Place
from audit.files.remote.connection import Unreachable, last_line
from audit.files.remote.picture import Entry, Picture, Unseen, for_the_shell, is_same
from audit.files.remote.session import Session
from audit.files.remote.shell import request
from audit.files.survey import MAX_LISTED
from storage.disk import draft_name
from storage.route import Route

T = TypeVar("T")
Anchor = Literal["", "home", "start"]

_UNASKED_FILES, _UNASKED_BYTES = 32, 256 << 10  # the rest is fetched once it is known to be within the limits
_PATHS_AT_ONCE = 200
_MAX_PATH_BYTES = 4095
_FORMAT_BYTES = 16 << 10  # where printf is no builtin, an argument has a limit
_AS_FORMAT = [chr(byte) if 32 <= byte < 127 and chr(byte) not in "%\\'-" else f"\\{byte:03o}" for byte in range(256)]
_ERRORS = {os.strerror(code).lower(): code for code in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC)}
_ERRORS["resource busy"] = errno.EBUSY


class Wish(NamedTuple):
    """What will probably be asked about."""

    text: str  # an absolute path, or what follows the anchor
    anchor: Anchor = ""
    is_glob: bool = False
    is_tree: bool = False

    def request(self) -> str:
        text = for_the_shell(self.text) if self.is_glob else self.text.rstrip("/") or "/"
        depth = "deep" if self.is_tree else ""
        return request("glob" if self.is_glob else "path", [self.anchor, depth, text])


class OtherMachine(Place):
    FILES_AT_ONCE = _PATHS_AT_ONCE

    def __init__(self, route: Route, session: Session) -> None:
        super().__init__(route)
        self.session, self._picture = session, Picture()
        self._misses: Counter[str] = Counter()
        self._failed: set[str] | None = None  # of what was put off; None where nothing is
        self._put_off: list[str] = []

    @property
    def anchors(self) -> dict[str, str]:
        return self._picture.anchors

    def expect(self, wishes: Iterable[Wish], paths: Iterable[str] = ()) -> None:
        named = [wish.request() for wish in dict.fromkeys(wishes) if _is_a_name(wish.text)]
        self._ask([*named, *_surveys(paths)], _UNASKED_FILES)

    def refresh(self, paths: Iterable[str]) -> None:
        self._picture.forget(paths := list(paths))
        self._picture.forget_folders()
        self.expect((), paths)

    def expect_reads(self, paths: Iterable[str]) -> None:
        """One `cat` for many files, whose sizes tell them apart. If one has changed, `read` fetches each."""
        entries = {path: self._picture.entries.get(path) for path in paths}
        wanted = [(path, each.status) for path, each in entries.items() if each and each.status and _lacks_data(each)]
        batches = dict(enumerate(_batches(wanted)))
        sizes = {number: sum(status.st_size for _, status in batch) for number, batch in batches.items()}
        if batches:
            self._ask(request("contents", [n, sizes[n] + 1, *dict(batch)]) for n, batch in batches.items())
        for number, batch in batches.items():
            data, start = self._picture.batches.pop(str(number)), 0
            if len(data) == sizes[number] and all(self._is_still(path, status) for path, status in batch):
                for path, status in batch:
                    self._picture.entries[path].data = data[start : (start := start + status.st_size)]

    def lstat(self, path: str) -> os.stat_result:
        entry = self._entry(path)
        if not (entry.status or entry.error):  # it was only met on the way to another path
            self._ask(_surveys([path]))
            entry = self._entry(path)
        if not entry.status:
            raise _error(entry.error or errno.EACCES, path)
        return entry.status

    def lexists(self, path: str) -> bool:
        return self._picture.is_a_folder(path) or super().lexists(path)

    def isdir(self, path: str) -> bool:
        return self._picture.is_a_folder(path) or super().isdir(path)

    def realpath(self, path: str) -> str:
        return self._answer(self._picture.realpath, path) if _is_a_name(path) else path

    def readlink(self, path: str) -> bytes:
        if (link := self._entry(path).link) is None:
            raise _error(errno.EINVAL, path)
        return link

    def listdir(self, path: str) -> list[str]:
        folder = self.realpath(path)
        if folder not in self._picture.listings:
            self._ask([request("folder", [folder])])
        if folder not in self._picture.listings:
            raise _error(errno.EACCES, path)
        paths = [posixpath.join(folder, name) for name in sorted(self._picture.listings[folder])]
        return list(map(posixpath.basename, self._existing(paths, MAX_LISTED + _PATHS_AT_ONCE)))

    def glob(self, pattern: str, cwd: str) -> list[str]:
        base = "" if pattern.startswith("/") else posixpath.join(cwd, "")
        wish = Wish(glob.escape(base) + pattern, is_glob=True)
        if (key := for_the_shell(wish.text)) not in self._picture.globs:
            self.expect([wish])
        found = self._existing(self._picture.globs.get(key, [])[:MAX_NAMES], MAX_NAMES)
        return sorted(path.removeprefix(base) for path in found)

    def read(self, path: str, max_bytes: int) -> tuple[os.stat_result, bytes | None]:
        status = self.lstat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size >= max_bytes:
            return status, None
        if not self.may_read(path):
            raise _error(errno.EACCES, path)
        self.expect_reads([path])
        entry = self._entry(path)
        data, entry.data = None if _lacks_data(entry) else entry.data, None
        return self.lstat(path), data

    def may_read(self, path: str) -> bool:
        return "r" in self._entry(self.realpath(path)).rights

    def may_write(self, path: str) -> bool:
        return "w" in self._entry(self.realpath(path)).rights

    def geteuid(self) -> int:
        if self._picture.user is None:
            self._ask([request("user")])
        return self._picture.user or 0

    def identities(self, paths: Iterable[str]) -> dict[str, bytes]:
        """For each path a text that is the same under every name of this machine, where its kernel tells."""
        records = self.session.ask("".join(request("identity", batch) for batch in _batches(list(paths))))
        pairs = (record[1:].partition(b"\0") for record in records if record[:1] == b"I")
        return {os.fsdecode(path): identity for path, _, identity in pairs}

    def replace(self, path: str, data: bytes, mode: int, owner: Owner | None) -> None:
        draft = posixpath.join(posixpath.dirname(path), draft_name())
        self._change_soon(path, "replace", draft, path, _octal(mode), _ids(owner), *_formats(data))

    def overwrite(self, path: str, data: bytes) -> None:
        self._change(path, "overwrite", path, *_formats(data))

    def symlink(self, target: bytes, path: str) -> None:
        self._change(path, "ln", "-s", "--", os.fsdecode(target), path)

    def makedirs(self, path: str, mode: int = 0o777) -> None:
        if not self.isdir(path):
            self._picture.entries.clear()
            self._change(path, "mkdir", "-p", *(["-m", _octal(mode)] if mode != 0o777 else []), "--", path)

    def rename(self, source: str, path: str) -> None:
        self._picture.entries.clear()
        self._picture.forget_folders()
        self._change(path, "mv", "--", source, path)

    def unlink(self, path: str) -> None:
        if self._picture.is_a_folder(path):  # a link to one
            self._picture.forget_folders()
        self._change_soon(path, "rm", "-f", "--", path)

    def rmdir(self, path: str) -> None:
        self._picture.forget_folders()
        self._change(path, "rmdir", "--", path)

    def lchown(self, path: str, owner: Owner) -> None:
        self._change(path, "chown", "-h", "--", _ids(owner), path)

    def chmod(self, path: str, mode: int) -> None:
        self._change(path, "chmod", _octal(mode), path)

    def flush(self, path: str) -> None:
        """`replace` has done it."""

    @contextmanager
    def together(self) -> Iterator[set[str]]:
        self._failed = set()
        try:
            yield self._failed
            self._catch_up()
        finally:
            self._failed, self._put_off = None, []

    def _change_soon(self, path: str, *words: object) -> None:
        if self._failed is None:
            self._change(path, *words)
            return
        self._picture.forget([path])
        self._put_off.append(request("try_for", [path, *words]))

    def _catch_up(self) -> None:
        requests, self._put_off = "".join(self._put_off), []
        if requests and self._failed is not None:
            records = self.session.ask(requests)
            self._failed |= {os.fsdecode(record[1:-1]) for record in records if record[:1] == b"E"}

    def _ask(self, requests: Iterable[str], files: int = 0) -> None:
        self._catch_up()
        records = self.session.ask("".join([request("allow", [MAX_LISTED, files, _UNASKED_BYTES]), *requests]))
        try:
            self._picture.take_in(records)
        except (LookupError, ValueError):
            raise Unreachable("its tools answer in an unknown way") from None
        if any(each[:1] in b"FL" for each in records) and not any(each[:1] == b"S" for each in records):
            raise Unreachable("it has no `stat -c`, as GNU and BusyBox have")

    def _change(self, path: str, *words: object) -> None:
        self._catch_up()
        self._picture.forget([path])
        for record in self.session.ask(request("attempt", words)):
            if record[:1] == b"E":
                said = last_line(record[1:-1]) if record[1:-1] else "it could not be written"
                code = next((code for text, code in _ERRORS.items() if text in said.lower()), None)
                raise _error(code, path) if code else OSError(errno.EIO, said, path)

    def _entry(self, path: str) -> Entry:
        if not _is_a_name(path):
            return Entry(errno.ENOENT)
        return self._answer(lambda _: self._picture.entry(self._picture.in_real_folder(path)), path)

    def _answer(self, question: Callable[[str], T], path: str) -> T:
        """A folder in which names are missed again and again is listed."""
        while True:
            try:
                return question(path)
            except Unseen as unseen:
                folder = posixpath.dirname(unseen.path)
                self._misses[folder] += 1
                listing = [request("folder", [folder])] if self._misses[folder] == 4 else []
                self._ask([*listing, *_surveys(dict.fromkeys([path, unseen.path]))], files=1)
                self._picture.entries.setdefault(unseen.path, Entry(errno.EACCES))

    def _existing(self, paths: Sequence[str], limit: int) -> list[str]:
        """A shell passes on a pattern that matches nothing. Names past the limit are taken on trust."""
        if unseen := list(filter(self._is_unseen, paths[:limit])):
            self._ask(_surveys(unseen))
        return [path for path in paths[:limit] if self._entry(path).error != errno.ENOENT] + list(paths[limit:])

    def _is_unseen(self, path: str) -> bool:
        with suppress(Unseen):
            self._picture.entry(self._picture.in_real_folder(path))
            return False
        return True

    def _is_still(self, path: str, earlier: os.stat_result) -> bool:
        now = self._picture.entries[path].status
        return now is not None and now is not earlier and is_same(now, earlier)


def _lacks_data(entry: Entry) -> bool:
    if not (entry.status and stat.S_ISREG(entry.status.st_mode) and "r" in entry.rights):
        return False
    return entry.data is None or len(entry.data) != entry.status.st_size


def _is_a_name(path: str) -> bool:
    try:
        return "\0" not in path and len(os.fsencode(path)) <= _MAX_PATH_BYTES
    except UnicodeEncodeError:
        return False


def _surveys(paths: Iterable[str]) -> Iterator[str]:
    return (request("survey", batch) for batch in _batches(list(filter(_is_a_name, paths))))


def _batches(items: list[T]) -> Iterator[list[T]]:
    return (items[start : start + _PATHS_AT_ONCE] for start in range(0, len(items), _PATHS_AT_ONCE))


def _formats(data: bytes) -> Iterator[str]:
    """For printf, which can write any byte."""
    chunks = (data[start : start + _FORMAT_BYTES] for start in range(0, len(data), _FORMAT_BYTES))
    return (chunk.decode("latin-1").translate(_AS_FORMAT) for chunk in chunks)


def _octal(mode: int) -> str:
    """With fewer digits, GNU's chmod keeps the set-group-ID bit of a folder."""
    return f"{mode:05o}"


def _ids(owner: Owner | None) -> str:
    return f"{owner[0]}:{owner[1]}" if owner else ""


def _error(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)
