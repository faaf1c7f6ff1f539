"""The paths that each way of writing changes."""

import os
from collections.abc import Callable, Iterator

from audit.files.names import paths
from audit.files.survey import Target
from audit.redact.file_names import has_secret_name
from audit.shell.model import Command, is_known
from audit.shell.options import Arguments
from audit.shell.writers import Way, Writing

_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}


def _written(command: Command, writing: Writing) -> Iterator[Target]:
    return map(Target, paths(command, writing.words))


def _created(command: Command, writing: Writing) -> Iterator[Target]:
    return (Target(path) for path in paths(command, writing.words) if not os.path.exists(path))


def _removed(command: Command, writing: Writing) -> Iterator[Target]:
    is_recursive = writing.given.has("-r -R --recursive") or command.program.startswith("trash")
    existing = filter(os.path.lexists, paths(command, writing.words))
    return (Target(path, follow=False, tree=is_recursive) for path in existing)


def _given_a_mode(command: Command, writing: Writing) -> Iterator[Target]:
    existing = filter(os.path.exists, paths(command, writing.words))
    return (Target(path, tree=writing.given.has("-R --recursive"), tentative=True) for path in existing)


def _edited(command: Command, writing: Writing) -> Iterator[Target]:
    """A script among the operands names no file. Where the files are not known, the whole folder is watched."""
    suffix = "" if "awk" in command.program else writing.given.value("-i --in-place")
    for path in filter(os.path.isfile, paths(command, writing.words)):
        yield Target(path, follow=False)
        if os.path.islink(path):  # some programs replace it, and others write through it
            yield Target(path, tentative=True)
        if suffix:
            folder, name = os.path.split(path)
            yield Target(os.path.join(folder, suffix.replace("*", name) if "*" in suffix else name + suffix), False)
    if writing.words and not is_known(writing.words[-1][:1]) and is_known(command.cwd):
        yield Target(command.cwd, tree=True, tentative=True)


def _compressed(command: Command, writing: Writing) -> Iterator[Target]:
    suffix = _SUFFIXES[command.program.replace("un", "")]
    for path in paths(command, writing.words):
        other = path.removesuffix(suffix) if path.endswith(suffix) else path + suffix
        yield Target(path, follow=False, tree=writing.given.has("-r --recursive"))
        yield Target(other, follow=False)


def ends_of_copy(command: Command, writing: Writing) -> tuple[list[str], str]:
    """The words that name the sources, and the destination's path. That is empty if it is unknown or remote."""
    program, sources = command.program, list(writing.words)
    folder = None if program == "rsync" else writing.given.value("-t --target-directory")
    named = folder or (sources.pop() if sources[1:] else "." if program == "ln" else "")
    is_remote = program in ("rsync", "scp") and ":" in named.partition("/")[0]
    return sources, "" if is_remote else "".join(list(paths(command, [named]))[-1:])


def _copied(command: Command, writing: Writing) -> Iterator[Target]:
    """What a new folder holds is found after the call."""
    program, given = command.program, writing.given
    if program == "install" and given.has("-d --directory"):
        yield from _created(command, writing)
        return
    sources, destination = ends_of_copy(command, writing)
    origins = list(paths(command, sources))
    if destination:
        is_replaced = given.has("-T --no-target-directory") or (
            program == "ln" and given.has("-n --no-dereference") and os.path.islink(destination)
        )
        for origin in origins if os.path.isdir(destination) and not is_replaced else ():
            name = os.path.basename(origin if program == "rsync" else origin.rstrip("/"))
            name = os.path.relpath(origin, command.cwd) if given.has("--parents") else name
            yield from _arrivals(origin, os.path.join(destination, name), command, given)
        if is_replaced or not os.path.isdir(destination):
            yield from _arrivals("".join(origins[:1]), destination, command, given)
    if program == "cp":  # once the original is known to be secret, so is every equal content
        yield from (Target(path, tentative=True) for path in origins if has_secret_name(path) and os.path.isfile(path))
    if program == "mv":
        yield from (Target(path.rstrip("/"), follow=False, tree=True) for path in origins if os.path.lexists(path))


def _arrivals(origin: str, path: str, command: Command, given: Arguments) -> Iterator[Target]:
    """A folder that lands on a folder is merged with it."""
    path = path.rstrip("/") or "/"
    if os.path.isdir(origin) and os.path.isdir(path) and not os.path.islink(origin) and command.program != "ln":
        if any(option.startswith("--del") for option in given.options):
            yield Target(path, tree=True, tentative=True)
        for name in sorted(os.listdir(origin)) if os.access(origin, os.R_OK) else ():
            yield from _arrivals(os.path.join(origin, name), os.path.join(path, name), command, given)
        return
    yield Target(path, follow=False)
    if command.program == "cp" and os.path.islink(path):
        yield Target(path)
    if given.has("-b --backup -S --suffix"):
        yield Target(path + (given.value("-S --suffix") or "~"), follow=False)


TARGETS: dict[Way, Callable[[Command, Writing], Iterator[Target]]] = {
    "write": _written,
    "edit": _edited,
    "remove": _removed,
    "copy": _copied,
    "compress": _compressed,
    "touch": _created,
    "mkdir": _created,
    "chmod": _given_a_mode,
}
