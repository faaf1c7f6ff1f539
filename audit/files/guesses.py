"""Where else to look when a command's words leave its files open. What is found there counts only if it changes."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from itertools import takewhile

from audit.files.names import paths, searched_by
from audit.files.saving import read_text
from audit.files.targets import destination_of
from audit.model.command import Command, is_known
from audit.shell.copies import Copy
from audit.shell.effects import Effect, effects_of
from audit.shell.readers import only_reads
from audit.shell.writers import redirected_files

_MAX_LIST_BYTES = 200_000
_WILDCARD = r"[*?\[]|[!@+]\("


class Guesses:
    def __init__(self, commands: Sequence[Command], cwd: str, project: str, home: str) -> None:
        self._commands, self._cwd, self._project, self._home = commands, cwd, project, home
        wrappers = {id(each.place.parent) for each in commands}
        changing = (each for each in commands if id(each) not in wrappers and _may_write(each))
        self._first_change = next(changing, None)
        self._has_other_globs = any(each.program == "shopt" for each in commands)
        self._has_given_lists = False

    def folders_of(self, command: Command) -> set[str]:
        """Where else it may run: behind `cd "$(git rev-parse --show-toplevel)"`, or after a `cd` that failed."""
        if not is_known(command.cwd):
            known = reversed(list(takewhile(is_known, reversed(command.cwd.split("/")))))
            below = "/".join(known)
            return {os.path.join(start, below) for start in (self._cwd, self._project)}
        is_first = command is self._first_change
        return {self._cwd} if is_first and not os.path.isdir(command.cwd) else set()

    def places_of(self, command: Command) -> Iterator[str]:
        """Files, and folders with all that they hold."""
        changes = effects_of(command).changes
        words = naming_words(changes)
        if not self._has_given_lists and any(map(_is_open, words)):
            self._has_given_lists = True
            yield from (path for each in self._commands for path in (*searched_by(each), *_listed_for(each)))
        for word in words if self._has_other_globs else ():
            if wildcard := re.search(_WILDCARD, word):
                yield from paths(command, [os.path.dirname(word[: wildcard.start()]) or "."])
        for copy in filter(None, (effect.copy for effect in changes)):
            yield from filter(self._is_quiet, self._landing_places(command, copy))

    def _landing_places(self, command: Command, copy: Copy) -> Iterator[str]:
        """Of sources that are not known, or that the line has yet to make, as in `make && cp -r dist/* public`."""
        destination = destination_of(command, copy)
        is_open = self._has_other_globs or command is not self._first_change
        for word in copy.sources if destination and os.path.isdir(destination) else ():
            if not is_known(word) or (is_open and re.search(_WILDCARD, word)):
                yield destination
            elif is_open and not os.path.isfile(command.path(word)):
                yield os.path.join(destination, copy.name_of(word))

    def _is_quiet(self, folder: str) -> bool:
        """In the home folder and in /tmp, other programs change files all the time."""
        if not os.path.isdir(folder) or os.stat(folder).st_mode & stat.S_ISVTX:
            return False
        return not f"{os.path.realpath(self._home)}/".startswith(os.path.join(os.path.realpath(folder), ""))


def _may_write(command: Command) -> bool:
    return bool(redirected_files(command)) or not (only_reads(command) or command.program == "mkdir")


def naming_words(changes: Sequence[Effect]) -> list[str]:
    """The script of `sed -i` names no file, so of an edit only the last word counts."""
    edited = [effect.word for effect in changes if effect.kind == "edit"]
    sources = [source for effect in changes if effect.copy for source in effect.copy.sources]
    return [*(effect.word for effect in changes if effect.kind != "edit"), *sources, *edited[-1:]]


def _is_open(word: str) -> bool:
    """Whether it may be any name that another program prints."""
    return not (is_known(word[:1]) and is_known(os.path.basename(word)[:1]))


def _listed_for(command: Command) -> Iterator[str]:
    """The names in a file that `cat` prints, or that `xargs` or `read` is fed."""
    fed = command.input_files
    lists = {"cat": command.args, "xargs": fed, "read": fed}.get(command.program, ())
    for path in paths(command, lists):
        names = paths(command, re.split(r"[\n\0]", read_text(path, _MAX_LIST_BYTES)))
        yield from filter(os.path.isfile, names)
