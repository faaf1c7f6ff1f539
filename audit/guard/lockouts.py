"""Changes of mode or owner after which the user's own programs can no longer read a file, or pass through a folder."""

import getpass
import os
import re

from audit.model.command import Command, is_known, once_per_command

_MODE = r"[0-7]+|(?:[ugoa]*(?:[-+=][rwxXstugo]*)+,?)+"
_MOST_MODE_CHARS = 60


def locks_out(command: Command, path: str) -> bool:
    taken = _rights_lost(command)
    return "r" in taken or ("x" in taken and os.path.isdir(path))


@once_per_command
def _rights_lost(command: Command) -> set[str]:
    if command.program == "chown" and _gives_away(command):
        return {"r"}
    modes = (word for word in command.args if len(word) <= _MOST_MODE_CHARS and word != "--")
    mode = next((word for word in modes if re.fullmatch(_MODE, word)), None)
    if command.program != "chmod" or not mode:
        return set()
    return _taken_from_owner(mode)


def _taken_from_owner(mode: str) -> set[str]:
    if mode.isdigit():
        return {right for right, bit in (("r", 0o400), ("x", 0o100)) if not int(mode, 8) & bit}
    taken = set[str]()
    for clause in mode.lower().split(","):
        if re.match(r"[-+=]|[go]*[ua]", clause):
            for sign, rights in re.findall(r"([-+=])(\w*)", clause):
                taken = {"-": taken | set(rights), "+": taken - set(rights), "=": set("rx") - set(rights)}[sign]
    return taken


def _gives_away(command: Command) -> bool:
    """Root reads whatever belongs to others."""
    owner = re.split("[:.]", next((word for word in command.args if not word.startswith("-")), ""))[0]
    uid = os.getuid()
    return uid != 0 and is_known(owner) and owner not in ("", str(uid), getpass.getuser())
