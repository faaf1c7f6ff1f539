"""Crontabs, users, and the permissions of whole trees."""

import re
from collections.abc import Iterator

from audit.guard import removal
from audit.guard.rule import Rule, call
from audit.model.command import SOMETHING, UNKNOWN, Command
from audit.shell.options import arguments_of
from audit.shell.removed_trees import FOUND_TREE

PERMITTING = "chmod|chown|chgrp|chattr|setfacl"

_RUNNING_SYSTEM = (
    r"(?i)/(private/)?(|bin|boot|dev|etc|lib|lib32|lib64|sbin|usr|var|usr/(s?bin|lib|lib64)|System|Library)"
)
_SHARED = r"(?i)/(home|Users|opt|srv|root|var/(lib|log|spool)|usr/share|etc/(ssh|pve|ssl|sudoers\.d|pam\.d|systemd))"
_PRIVATE = r"/(var/lib/[^/]+(/.*)?|(root|home/[^/]+)(/\.ssh|/\.gnupg)?|etc/.+|srv/[^/]+|data|mnt/[^/]+)"
_WIDE_MODES = ("777", "0777", "000", "0000", "666", "a+rwx")


def _trees(command: Command, pattern: str) -> Iterator[str]:
    given = arguments_of(command)
    is_recursive = given.has("-R") or any(option.startswith("--rec") for option in given.options)
    for word in given.operands:
        is_whole = (
            is_recursive
            or (word == "/" and command.program == "chmod" and "755" not in command.args)
            or word.endswith(FOUND_TREE)
        )
        if is_whole and any(re.fullmatch(pattern, folder) for folder in removal.folders_of(command, word)):
            yield word


def system_trees(command: Command, _home: str) -> Iterator[str]:
    return _trees(command, _RUNNING_SYSTEM)


def _shared_trees(command: Command, _home: str) -> Iterator[str]:
    is_blunt = command.program == "chmod" and not set(_WIDE_MODES).isdisjoint(command.args)
    return _trees(command, f"{_SHARED}|{_PRIVATE}" if is_blunt else _SHARED)


def _new_table(command: Command, _home: str) -> list[str]:
    """What is partly unknown has most often come from `crontab -l`."""
    is_given = arguments_of(command).operands or command.stdin or command.input_files
    is_edited = UNKNOWN in command.stdin or SOMETHING in command.stdin
    reads_nothing = "/dev/null" in command.input_files
    return ["-"] if reads_nothing or (is_given and not is_edited) else []


_CRONTAB = "replaces or removes a whole crontab"

RULES = (
    Rule("crontab-replace", _CRONTAB, [call("crontab", "", "-r")]),
    Rule("crontab-replace", _CRONTAB, [call("crontab", unless="-l|-e|-r|-T|-n")], _new_table),
    Rule(
        "shared-permissions",
        "changes the owner or mode of all files in a folder that many users or services share",
        [call(PERMITTING)],
        _shared_trees,
    ),
    Rule(
        "user-remove",
        "removes a user with their home folder",
        [
            call("userdel|luserdel", "", "-r|--remove"),
            call("deluser", "", "--remove-home|--remove-all-files"),
            call("pw", "userdel", "-r"),
            call("homectl", "remove"),
            call("rmuser|remove-localuser|remove-aduser|remove-mailbox"),
            call("dscl", "", "-delete|delete", "/Users/*"),
            call("sysadminctl", "", "-deleteUser", unless="-keepHome"),
            call("occ|php|php[0-9]*", "", "user:delete"),
            call("ipa", "user-del", unless="--preserve"),
            call("zmprov", "da|deleteAccount|dd|deleteDomain"),
        ],
    ),
)
