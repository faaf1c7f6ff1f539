"""The local files that a command line would change."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import has_magic

from msgspec.structs import replace

from audit.files.discards import Discard, repository_of
from audit.files.git import GitFailed
from audit.files.names import found_by_find, matches_here, paths, with_real_names
from audit.files.patches import patched
from audit.files.survey import Clock, Target, lies_in
from audit.files.targets import names_its_files, targets_of
from audit.model.command import Command
from audit.rules.context import Context
from audit.shell.effects import Effect, effects_of
from audit.shell.find import read_find
from audit.shell.git import GitCall
from audit.shell.options import split
from audit.shell.writers import STREAMS, WRITERS

_MOST_MOVES = 20


class LineTargets:
    def __init__(self, context: Context) -> None:
        self._cwd, self._env, reading = context.call.cwd, context.env, context.reading
        if reading.has_open_loops:
            reading = context.read_again(match=matches_here)
        self._commands = [each for each in reading.commands if each.is_local]
        self._moved: list[tuple[str, list[Target]]] = []  # where the line has taken files so far
        self.destroyed: dict[Target, Command] = {}  # of the targets so far, those that are removed or overwritten

    def targets(self, discards: list[Discard], clock: Clock) -> Iterator[Target]:
        for discard in discards:
            yield from (Target(path, follow=False, tree=True) for path in discard.modified + discard.untracked)
        writing = list(filter(names_its_files, self._commands))
        for command in with_real_names(self._commands, writing, self._env):
            for target in self._of_command(command):
                if clock.is_up():
                    yield Target(os.path.join(self._cwd, "*"))  # the survey journals its folder as skipped
                    return
                if not target.path.startswith(STREAMS):
                    yield target
        for discard in discards:
            yield from (Target(path, follow=False, tentative=True) for path in discard.recoverable)

    def _of_command(self, command: Command) -> Iterator[Target]:
        """Of `find`, a patch and Git, the words do not name each file."""
        is_find = command.program == "find"
        for effect in effects_of(command):
            if effect.redirect or not is_find:
                targets = list(targets_of(command, effect))
                self._follow(command, effect, targets)
                yield from self._noted(command, targets, _destroys(effect))
        if is_find and read_find(command).deletes:
            found = paths(command, found_by_find(command, self._env) or ())
            yield from self._noted(command, (Target(path, follow=False) for path in found), destroys=True)
        elif command.program == "patch":
            yield from patched(command, split(command.args, WRITERS["patch"].valued), self._commands)
        elif command.program == "git" and (call := GitCall.of(command)).name == "apply":
            repository = repository_of(call, self._cwd, self._env)
            inside = replace(command, cwd=repository.folder)
            with suppress(GitFailed):
                yield from patched(inside, split(call.words, WRITERS["patch"].valued), self._commands, repository.top)

    def _follow(self, command: Command, effect: Effect, targets: list[Target]) -> None:
        """`mv a b && rm b` destroys `a`."""
        path = command.path(effect.word)
        if effect.kind == "move":
            landings = (each.word for each in effects_of(command) if each.copy)
            self._moved += [(command.path(word), targets) for word in landings]
        elif effect.kind == "compress" and not effect.keeps_original:
            self._moved.append((path + effect.suffix, targets))
        elif effect.kind == "remove":
            for landing, sources in self._moved[-_MOST_MOVES:]:
                inside = (os.path.join(landing, os.path.basename(each.path)) for each in sources[:_MOST_MOVES])
                if any(_reaches(path, each) for each in (landing, *inside)):
                    self.destroyed |= dict.fromkeys(sources, command)

    def _noted(self, command: Command, targets: Iterable[Target], destroys: bool) -> Iterator[Target]:
        for target in targets:
            if destroys and (target.tree or not target.tentative):  # a tentative tree is one that `rsync` empties
                self.destroyed.setdefault(target, command)
            yield target


def _reaches(removed: str, path: str) -> bool:
    return lies_in({removed}, path) or (has_magic(removed) and fnmatchcase(path, removed))


def destroys_files(command: Command) -> bool:
    return command.is_local and any(map(_destroys, effects_of(command)))


def _destroys(effect: Effect) -> bool:
    """An edit with a backup keeps the original, and so does a move or a compression."""
    return effect.kind in ("remove", "write", "edit", "copy") and not (effect.appends or effect.suffix)
