"""Which operands a command removes with all that is in them."""

from collections.abc import Callable

from audit.model.command import Command, Glob
from audit.shell.find import read_find
from audit.shell.options import arguments_of
from audit.shell.writers import writing_of

FOUND_TREE = ("/.", "/./*")  # as `find` ends the path that stands for all files of a tree


def _by_rm(command: Command) -> list[str]:
    if any(word.lower() == "-recurse" for word in command.args):
        return _by_windows(command)
    writing = writing_of(command)
    assert writing
    return writing.words if writing.given.has("-r -R --recursive") else _fed_by_find(command)


def _by_rmdir(command: Command) -> list[str]:
    is_windows = any(word.lower() in ("/s", "-recurse") for word in command.args)
    return _by_windows(command) if is_windows else []


def _by_windows(command: Command) -> list[str]:
    """cmd.exe's `/s`, or any start of PowerShell's `-Recurse`."""
    lowered = [word.lower() for word in command.args]
    if "/s" in lowered and command.program != "rm":
        return [word for word in command.args if len(word) > 2 or word[:1] != "/"]
    is_recursive = any(len(word) > 1 and "-recurse".startswith(word.partition(":")[0]) for word in lowered)
    if not is_recursive or "-include" in lowered or "-filter" in lowered:
        return []
    paths = [path for word in command.args if word[:1] != "-" for path in word.split(",") if path]
    return [Glob(path) if "*" in path else path for path in paths]


def _by_find(command: Command) -> list[str]:
    find = read_find(command)
    only_empty_folders = find.tests.get("-type") == "d"
    return find.found if find.deletes and not (find.is_filtered or only_empty_folders) else []


def _fed_by_find(command: Command) -> list[str]:
    return [word for word in arguments_of(command).operands if word.endswith(FOUND_TREE)]


TREES_REMOVED: dict[str, Callable[[Command], list[str]]] = {
    "rm": _by_rm,
    **dict.fromkeys(("srm", "wipe"), lambda command: arguments_of(command).operands),
    "rmdir": _by_rmdir,
    "find": _by_find,
    **dict.fromkeys(("remove-item", "ri", "rd", "del"), _by_windows),
    **dict.fromkeys(("shred", "unlink"), _fed_by_find),
    **dict.fromkeys(("rimraf", "del-cli", "trash", "trash-put"), lambda command: arguments_of(command).operands),
}
