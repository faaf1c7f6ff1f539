"""The files that a command is seen to change, and whether a rule's `path` names one."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from audit.files.names import matches_here
from audit.model.command import Command, Glob, is_known
from audit.model.paths import covers, expand
from audit.shell.copies import Machine
from audit.shell.effects import Effect, effects_of
from audit.shell.hosts import host_name
from audit.shell.writers import writing_of
from storage.reads import targets
from storage.route import split_name

# Their first operand is no file, unless one of these options takes its place.
_INSTRUCTED = {
    **dict.fromkeys(("sed", "gsed"), "-e -f --expression --file"),
    **dict.fromkeys(("awk", "gawk"), "-f"),
    **dict.fromkeys(("chown", "chgrp", "chmod"), "--reference"),
    "yq": "--from-file",
}


class File(NamedTuple):
    machine: Machine  # the way to it; empty for this one
    path: str
    is_tree: bool = False  # all that lies below is meant too
    is_glob: bool = False


def changed_by(command: Command) -> Iterator[File]:
    instruction = _instruction(command)
    for effect in effects_of(command):
        if effect.keeps_original or (effect.word == instruction and not effect.redirect):
            continue
        machine = command.place.machine + (effect.copy.machine if effect.copy else ())
        for word, is_tree in _words(effect):
            if word and is_known(word[0]):
                yield from _files(command, machine, word, is_tree)


def is_named(pattern: str, file: File) -> bool:
    """`/srv/app` holds on every machine, and `web1:/srv/app` on that one."""
    machine, pattern = split_name(pattern)
    if machine and not _is_machine(machine, file.machine):
        return False
    return covers(pattern, file.path) or ((file.is_tree or file.is_glob) and _reaches(file, pattern))


def _instruction(command: Command) -> str | None:
    """Such as a script of `sed`, or an owner."""
    options = _INSTRUCTED.get(command.program)
    if options and (writing := writing_of(command)) and not writing.given.has(options):
        return next(iter(writing.words[:-1]), None)
    return None


def _words(effect: Effect) -> Iterator[tuple[str, bool]]:
    """Each with whether it stands for a tree."""
    if not (copy := effect.copy):
        yield effect.word, effect.is_tree
        return
    yield effect.word, copy.replaces
    for source, landing in copy.landings():
        yield Glob(landing) if isinstance(source, Glob) else landing, True


def _files(command: Command, machine: Machine, word: str, is_tree: bool) -> Iterator[File]:
    yield File(machine, command.path(word), is_tree, isinstance(word, Glob))
    if isinstance(word, Glob) and not machine:
        names = matches_here(word, command.cwd, command.place)
        yield from (File(machine, command.path(name), is_tree) for name in names)


def _is_machine(name: str, machine: Machine) -> bool:
    """By the end of the way to it, where the layer `pct exec 104` is called `pct/104`."""
    way = [word.lower() for layer in machine for word in layer.split() if word != "exec"]
    wanted = [host_name(part) for part in name.split("/")]
    last = way[-len(wanted) :]
    return len(last) == len(wanted) and all(map(targets.matches, zip(last), wanted))


def _reaches(file: File, pattern: str) -> bool:
    """Whether a tree holds, or a glob may match, what the pattern names before its first wildcard."""
    if not (pattern := expand(pattern)).startswith("/"):
        return False
    fixed = list(takewhile(set("*?[{").isdisjoint, pattern.split("/")))
    parts = file.path.rstrip("/").split("/")
    is_alike = fnmatchcase if file.is_glob else str.__eq__
    if not all(map(is_alike, fixed, parts)):
        return False
    if len(parts) <= len(fixed) and file.is_tree:
        return True
    return len(parts) >= len(fixed) and covers(pattern, "/".join(fixed + parts[len(fixed) :]))
