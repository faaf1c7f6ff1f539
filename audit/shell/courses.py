"""A line may take several courses, after which the same words mean other things. Each is read by itself."""

import os
from collections import Counter
from collections.abc import Sequence
from glob import has_magic

from audit.model.command import Command, is_known
from audit.shell.read_only import only_reads
from audit.shell.unwrapping import STARTING


class Course:
    """In the first, each `cd` succeeds and the last branch sets the variables. The others vary that."""

    def __init__(self, number: int, *, sees_the_disk: bool) -> None:
        self.number, self._sees_the_disk = number, sees_the_disk
        self.count = 1  # of the courses that differ, as far as the line is read
        self._readers = 0  # so many of the first commands cannot have made a folder

    def order(self, branches: int) -> list[int]:
        """Each comes last in one course."""
        return [(at + self.number) % branches for at in range(branches)]

    def note_branches(self, assigned: Sequence[set[str]]) -> None:
        """The variables that each of them sets."""
        settings = Counter(name for names in assigned for name in names)
        if any(times > 1 for times in settings.values()):
            self.count = max(self.count, len(assigned))

    def folder_after(self, move: int, folder: str, commands: Sequence[Command]) -> str:
        """Where the shell is after the command with the index `move` has tried to enter the folder."""
        cd = commands[move]
        if not (self._sees_the_disk and cd.is_local and _is_missing(folder)):
            return folder
        if not (os.path.isdir(cd.cwd) and os.path.isdir(commands[0].cwd)):  # the line is meant for another disk
            return folder
        while self._readers < move and _makes_no_folder(commands[self._readers]):
            self._readers += 1
        if self._readers < move:
            return folder
        self.count = max(self.count, 2)
        return cd.cwd if self.number else folder


def _is_missing(folder: str) -> bool:
    """One that is closed to us may be open to `sudo`."""
    try:
        os.stat(folder)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError) and is_known(folder) and not has_magic(folder)
    return False


def _makes_no_folder(command: Command) -> bool:
    return command.program in STARTING or only_reads(command)
