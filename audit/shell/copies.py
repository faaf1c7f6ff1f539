"""Where a command that copies, moves or links puts its sources."""

import posixpath
from typing import NamedTuple

from audit.model.command import REMOTE_HOME, Command, absolute
from audit.shell.hosts import remote_path
from audit.shell.options import Arguments, arguments_of
from audit.shell.writers import WRITERS, writing_of

Machine = tuple[str, ...]

_INTO_GUESTS = frozenset({"pct", "docker", "podman"})
COPYING = _INTO_GUESTS | {"tee"} | {name for name, writer in WRITERS.items() if writer.way == "copy"}


class Copy(NamedTuple):
    sources: list[str]
    destination: str
    machine: Machine = ()  # the way to the destination, if that is on another one
    replaces: bool = False  # even a folder at the destination is replaced, not filled
    replaces_link: bool = False  # the same, for a link to a folder
    follows_link: bool = False  # it writes through a link to a file
    merges: bool = True  # a folder that lands on a folder
    keeps_parents: bool = False
    takes_contents: bool = False  # of a source that ends in a slash
    deletes_rest: bool = False  # all that the sources lack
    removes_sources: bool = False
    backup_suffix: str = ""

    def name_of(self, source: str) -> str:
        """What the source is called inside a folder at the destination."""
        if self.keeps_parents:
            return source.lstrip("/")
        return posixpath.basename(source if self.takes_contents else source.rstrip("/"))

    def landings(self) -> list[tuple[str, str]]:
        """Each source with the path that it gets, if the destination is a folder."""
        return [(source, posixpath.join(self.destination, self.name_of(source))) for source in self.sources]


def copy_by(command: Command) -> Copy | None:
    if command.program in _INTO_GUESTS:
        return _into_guest(command)
    writing = writing_of(command)
    if not writing or writing.writer.way != "copy":
        return None
    if command.program in ("rsync", "scp"):
        return _between_hosts(command.program, writing.given)
    return _on_one_machine(command.program, writing.given)


def _on_one_machine(program: str, given: Arguments) -> Copy | None:
    sources = list(given.operands)
    if folder := given.value("-t --target-directory"):
        destination = folder
    elif len(sources) > 1:
        destination = sources.pop()
    elif program == "ln" and sources:
        destination = "."
    else:
        return None
    return Copy(
        sources,
        destination,
        replaces=given.has("-T --no-target-directory"),
        replaces_link=program == "ln" and given.has("-n --no-dereference"),
        follows_link=program == "cp",
        merges=program != "ln",
        keeps_parents=given.has("--parents"),
        removes_sources=program == "mv",
        backup_suffix=_backup_suffix(given, "-S --suffix"),
    )


def _between_hosts(program: str, given: Arguments) -> Copy | None:
    if len(given.operands) < 2 or (program == "rsync" and given.has("-n")):
        return None
    *sources, destination = given.operands
    copy = Copy(sources, destination)
    if program == "rsync":
        copy = copy._replace(
            takes_contents=True,
            deletes_rest=any(option.startswith("--del") and option != "--delay-updates" for option in given.options),
            removes_sources=given.has("--remove-source-files"),
            backup_suffix=_backup_suffix(given, "--suffix"),
        )
    if remote := remote_path(destination):
        host, path = remote
        below_home = "" if path == "~" else path.removeprefix("~/")
        return copy._replace(machine=(host,), destination=absolute(below_home, REMOTE_HOME))
    return copy


def _into_guest(command: Command) -> Copy | None:
    if "push" not in command.words and "cp" not in command.words:
        return None
    match command.program, arguments_of(command).operands:
        case "pct", ["push", guest, source, path, *_]:
            return Copy([source], absolute(path, "/"), (f"pct exec {guest}",))
        case "docker" | "podman", ["cp", source, target] if inside := remote_path(target):
            container, path = inside
            return Copy([source], absolute(path, "/"), (f"{command.program} exec {container}",))
    return None


def _backup_suffix(given: Arguments, options: str) -> str:
    if not given.has(f"-b --backup {options}"):
        return ""
    return given.value(options) or "~"
