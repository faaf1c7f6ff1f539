"""The files that a command line may go on to run: those it writes, and those on this machine's disk."""

import os
import posixpath
import re
import stat

from audit.shell.hosts import remote_path
from audit.shell.model import FIRST_FILE, MAX_CHARS, REMOTE_HOME, UNKNOWN, Command, LimitReached, absolute, is_known
from audit.shell.options import arguments_of
from audit.shell.wrappers import SHELLS

Machine = tuple[str, ...]

COPYING = frozenset({"tee", "cp", "mv", "install", "scp", "rsync", "pct", "docker", "podman"})

_MAX_MENTIONS = 60_000
_INSTALLED = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/libexec/", "/lib/")


class Files:
    def __init__(self) -> None:
        self._written: dict[tuple[Machine, str], list[str]] = {}
        self._mentioned: list[str] = []

    def content(self, machine: Machine, path: str) -> str:
        """A file on the disk is read only if it comes to be run. Until then one character stands for it."""
        if self.is_written(machine, path):
            return "".join(self._written[_key(machine, path)])
        if machine or not is_known(path) or len(self._mentioned) >= _MAX_MENTIONS or path.startswith("/dev/"):
            return UNKNOWN
        self._mentioned.append(path)
        return chr(FIRST_FILE + len(self._mentioned) - 1)

    def path_behind(self, word: str) -> str | None:
        number = ord(word) - FIRST_FILE if len(word) == 1 else -1
        return self._mentioned[number] if 0 <= number < len(self._mentioned) else None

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
        given, machine = arguments_of(command), command.place.machine
        if command.program == "tee":
            for name in given.operands:
                self.write(machine, command.path(name), command.stdin, append=given.has("-a --append"))
        elif copy := _copy(command, given.operands):
            sources, hop, path = copy
            for source in sources:
                text = self.content(machine, command.path(source))
                for each in (path, posixpath.join(path, posixpath.basename(source))):
                    self.write(machine + hop, each, text)


def _key(machine: Machine, path: str) -> tuple[Machine, str]:
    """A remote user's home is not known, and is most often root's."""
    return machine, path.replace(REMOTE_HOME, "/root", 1)


def _copy(command: Command, operands: list[str]) -> tuple[list[str], Machine, str] | None:
    """The sources, the machine that they go to if it is another, and their path there."""
    match command.program, operands:
        case "pct", ["push", guest, source, path, *_]:
            return [source], (f"pct exec {guest}",), absolute(path, "/")
        case "docker" | "podman", ["cp", source, target] if inside := remote_path(target):
            return [source], (f"{command.program} exec {inside[0]}",), absolute(inside[1], "/")
        case "scp" | "rsync", [*sources, target] if remote := remote_path(target):
            return sources, remote[:1], absolute(remote[1].removeprefix("~/"), REMOTE_HOME)
        case "cp" | "mv" | "install" | "scp" | "rsync", [*sources, target]:
            return sources, (), command.path(target)
    return None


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


def is_for_a_shell(text: str) -> bool:
    first_line = text.partition("\n")[0]
    return not first_line.startswith("#!") or not SHELLS.isdisjoint(re.split(r"[/\s]", first_line))
