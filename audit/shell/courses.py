"""A line may take several courses, after which the same words mean other things. Each is read by itself."""

import os
from collections import Counter
from collections.abc import Sequence
from glob import has_magic
from math import inf

from audit.model.command import Command, absolute, is_known
from audit.shell.read_only import only_reads
from audit.shell.state import Shell
from audit.shell.unwrapping import STARTING

_EVERYWHERE = ("/", "/tmp", "/var/tmp", "/var/log")
_MAX_PROVIDED = 100

_Positions = dict[tuple[tuple[str, ...], str], int]  # of the first command that names a machine's folder


class Course:
    """In the first, each `cd` succeeds and the last branch sets the variables. The others vary that."""

    def __init__(self, number: int, *, sees_the_disk: bool) -> None:
        self.number, self._sees_the_disk = number, sees_the_disk
        self.count = 1  # of the courses that differ, as far as the line is read
        self._readers = 0  # so many of the first commands cannot have made a folder
        self._made: _Positions = {}
        self._tested: _Positions = {}

    def order(self, branches: int) -> list[int]:
        """Each comes last in one course."""
        return [(at + self.number) % branches for at in range(branches)]

    def note_branches(self, assigned: Sequence[set[str]]) -> None:
        """The variables that each of them sets."""
        settings = Counter(name for names in assigned for name in names)
        if any(times > 1 for times in settings.values()):
            self.count = max(self.count, len(assigned))

    def note_made(self, words: Sequence[str], shell: Shell, position: int) -> None:
        """Of a `mkdir`, which stands at this position among the commands."""
        _note(self._made, words, shell, position)

    def note_tested(self, words: Sequence[str], shell: Shell, position: int) -> None:
        _note(self._tested, words, shell, position)

    def forget_tests(self, since: int) -> None:
        while self._tested and next(reversed(self._tested.values())) >= since:
            self._tested.popitem()

    def after_move(self, shell: Shell, commands: Sequence[Command], start: str) -> None:
        """The shell goes on whether or not a statement that began in `start` has entered the folder."""
        move = shell.last_move
        cd = commands[move]
        if not (self._sees_the_disk and _may_fail(cd, shell.cwd, commands[0].cwd)):
            return
        if cd.is_local and self._none_makes_a_folder(commands, move):
            self.count = max(self.count, 2)
            shell.cwd = cd.cwd if self.number else shell.cwd
        elif all(each.get((cd.place.machine, shell.cwd), inf) > move for each in (self._made, self._tested)):
            shell.fallback_cwd = start

    def _none_makes_a_folder(self, commands: Sequence[Command], end: int) -> bool:
        while self._readers < end and _makes_no_folder(commands[self._readers]):
            self._readers += 1
        return self._readers >= end


def _note(positions: _Positions, words: Sequence[str], shell: Shell, position: int) -> None:
    for path in (absolute(word, shell.cwd) for word in words[:_MAX_PROVIDED]):
        for folder in (path, path.rpartition("/")[0]):
            positions.setdefault((shell.place.machine, folder), position)


def _may_fail(cd: Command, folder: str, first_folder: str) -> bool:
    if not cd.is_local:
        return cd.program != "popd" and folder not in _EVERYWHERE
    return _is_missing(folder) and os.path.isdir(cd.cwd) and os.path.isdir(first_folder)  # or it is for another disk


def _is_missing(folder: str) -> bool:
    """One that is closed to us may be open to `sudo`."""
    try:
        os.stat(folder)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError) and is_known(folder) and not has_magic(folder)
    return False


def _makes_no_folder(command: Command) -> bool:
    return command.program in STARTING or only_reads(command)
