"""The files that a command line may go on to run: those it writes, and those on this machine's disk."""

import os
import posixpath
import re
import stat
from collections.abc import Sequence

from msgspec import Struct

from audit.model.command import FIRST_FILE, MAX_CHARS, REMOTE_HOME, UNKNOWN, Command, LimitReached, absolute, is_known
from audit.shell.copies import Machine
from audit.shell.effects import effects_of
from audit.shell.wrappers import SHELLS

_MAX_MENTIONS = 60_000
_MAX_PARENTS = 40
_MAX_FOLDERS = 100  # of PATH
_INSTALLED = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/libexec/", "/lib/")


class Source(Struct, frozen=True):
    """Code, recipes or statements."""

    text: str
    path: str | None = None  # unless they stand in the command line
    is_new: bool = False  # the command line itself wrote that file


class Files:
    def __init__(self) -> None:
        self._written: dict[tuple[Machine, str], list[str]] = {}
        self._mentioned: list[str] = []
        self._excerpts: dict[str, str] = {}  # each with the whole text
        self._on_disk: dict[str, Source | None] = {}

    def content(self, machine: Machine, path: str) -> str:
        """A file on the disk is read only if it comes to be run. Until then one character stands for it."""
        if self.is_written(machine, path):
            return "".join(self._written[_key(machine, path)])
        if machine or not is_known(path) or len(self._mentioned) >= _MAX_MENTIONS or path.startswith("/dev/"):
            return UNKNOWN
        self._mentioned.append(path)
        return chr(FIRST_FILE + len(self._mentioned) - 1)

    def excerpt_of(self, text: str) -> str:
        """What stands for some lines of it."""
        if text in (UNKNOWN, "") or len(self._mentioned) >= _MAX_MENTIONS:
            return UNKNOWN
        self._mentioned.append("")
        excerpt = chr(FIRST_FILE + len(self._mentioned) - 1) + UNKNOWN
        self._excerpts[excerpt] = self.whole_behind(text) or text
        return excerpt

    def whole_behind(self, word: str) -> str | None:
        return self._excerpts.get(word)

    def path_behind(self, word: str) -> str | None:
        number = ord(word) - FIRST_FILE if len(word) == 1 else -1
        return self._mentioned[number] if 0 <= number < len(self._mentioned) else None

    def source(self, machine: Machine, path: str, *, is_direct: bool = False) -> Source | None:
        """With `is_direct`, only a script that is none of the system's programs."""
        if self.is_written(machine, path):
            source = self.source_behind(self.content(machine, path))
            return source if source.path else Source(source.text, path, is_new=True)
        if machine or not is_known(path) or (is_direct and path.startswith(_INSTALLED)):
            return None
        if path not in self._on_disk:
            text = _start_of(path)
            self._on_disk[path] = None if text is None else Source(text, path)
        return self._on_disk[path]

    def source_behind(self, text: str) -> Source:
        """The text, or the file that it stands for."""
        path = self.path_behind(text.strip())
        return (path and not self.is_written((), path) and self.source((), path)) or Source(text)

    def sources_in(self, text: str) -> list[Source]:
        """The files that parts of the text stand for."""
        marks = () if text.isascii() else dict.fromkeys(re.findall("[\U00100000-\U0010fff0]", text))
        return [source for source in map(self.source_behind, marks) if source.path]

    def nearest(self, machine: Machine, folder: str, names: Sequence[str]) -> Source | None:
        """The first of these files in the folder, or in one above it."""
        for _ in range(min(folder.count("/"), _MAX_PARENTS) + 1):
            if source := next(
                filter(None, (self.source(machine, posixpath.join(folder, name)) for name in names)), None
            ):
                return source
            folder = posixpath.dirname(folder)
        return None

    def is_written(self, machine: Machine, path: str) -> bool:
        return _key(machine, path) in self._written

    def write(self, machine: Machine, path: str, text: str, *, append: bool = False) -> None:
        if not append:
            self._written[_key(machine, path)] = [text]
        elif self.is_written(machine, path):
            self._written[_key(machine, path)].append(text)
        else:
            self._written[_key(machine, path)] = [self.content(machine, path), "\n", text]

    def note_copies(self, command: Command) -> None:
        """Of one of `COPYING`."""
        machine = command.place.machine
        for effect in effects_of(command):
            if copy := effect.copy:
                for source, landing in copy.landings():
                    text = self.content(machine, command.path(source))
                    for word in (copy.destination, landing):
                        self.write(machine + copy.machine, command.path(word), text)
            elif effect.kind == "write" and not effect.redirect:
                self.write(machine, command.path(effect.word), effect.content, append=effect.appends)


def _key(machine: Machine, path: str) -> tuple[Machine, str]:
    """A remote user's home is not known, and is most often root's."""
    return machine, path.replace(REMOTE_HOME, "/root", 1)


def _start_of(path: str) -> str | None:
    """As much as a command line may hold, also of a dump that gzip has packed. Nothing for what is no text file."""
    if not os.path.isfile(path):
        return None
    import gzip
    import zlib

    try:
        with gzip.open(path) if path.endswith(".gz") else open(path, "rb") as file:
            start = file.read(256)
            data = None if b"\0" in start else start + file.read(MAX_CHARS)
    except (OSError, EOFError, zlib.error):
        return None
    return None if data is None else data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def read_script(path: str, *, by_its_first_line: bool) -> str | None:
    """Nothing for what is missing, no regular file, or a program in another language."""
    if by_its_first_line and path.startswith(_INSTALLED):
        return None
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return None
        with open(path, "rb") as file:
            start = file.read(256)
            if b"\0" in start or (by_its_first_line and not is_for_a_shell(start.decode(errors="replace"))):
                return None
            data = start + file.read(MAX_CHARS)
    except (OSError, ValueError):
        return None
    if len(data) > MAX_CHARS:
        raise LimitReached(f"runs a script of more than {MAX_CHARS // 1_000_000} MB")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def found_in_path(name: str, folders: str, cwd: str) -> str | None:
    paths = (absolute(posixpath.join(folder, name), cwd) for folder in folders.split(":")[:_MAX_FOLDERS] if folder)
    return next(filter(os.path.isfile, paths), None)


def is_for_a_shell(text: str) -> bool:
    first_line = text.partition("\n")[0]
    return not first_line.startswith("#!") or not SHELLS.isdisjoint(re.split(r"[/\s]", first_line))
