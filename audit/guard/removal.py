"""Recursive removal, and what a folder means to its machine."""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from audit.guard.path_kinds import DISPOSABLE, FILE_NAME
from audit.model.command import SOMETHING, Command, Glob, absolute, emptied, is_known
from audit.model.paths import MAX_PATH_CHARS, comparable
from audit.shell.effects import effects_of

REMOVERS = "rm|rimraf|del-cli|srm|wipe|shred|unlink|find|remove-item|ri|rd|rmdir|del"

_TOP_LEVEL = (
    "bin boot dev etc home lib lib32 lib64 libx32 media mnt opt proc root run sbin snap srv sys usr var "
    "Applications Library System Users Volumes private private/etc private/var usr/bin usr/sbin usr/lib usr/lib64 "
    "usr/lib/x86_64-linux-gnu usr/lib/aarch64-linux-gnu lib/x86_64-linux-gnu lib/aarch64-linux-gnu"
)
SYSTEM = ("/", *(f"/{name}" for name in _TOP_LEVEL.split()))
EVERYTHING = r"\.?(\[[!^]\.\]|\?*)\*+|!\(.*\)"  # or all but a few
_HOMES = ("/home", "/Users", "/users", "/mnt/c/Users")
_DATA = ("/data", "/backup", "/backups", "/storage", "/tank", "/rpool", f"/{SOMETHING}")
_HISTORY = ("/.git/objects", "/.git/refs")
_DATA_PARENTS = ("/etc", "/srv", "/mnt", "/data", "/tank", "/var/www", "/var/lib")
_STORES = (  # deeper down, and known for what they hold
    r"/var/lib/(docker/volumes(/[^/]+(/_data)?)?|postgresql/[^/]+(/[^/]+)?|(mysql|mariadb)/[^/.]+"
    r"|vz/(dump|images(/[^/]+)?)|libvirt/images)|/etc/pve/(nodes(/[^/]+)?|priv|qemu-server|lxc)|/mnt/pve/[^/]+"
    r"|/(srv|mnt|media|data|opt|tank)/([^/]+/)?(data|uploads|media|photos|customers|documents|backups?)(/[^/.]+)?"
    r"|/(usr/share|usr/local|lib/modules|nix(/store)?|var/(?!(tmp|run|lock|crash)$)[^/]+)"
)
_WINDOWS_SYSTEM = (
    r"(?i)[a-z]:[\\/]*+(windows([\\/]*+system32)?|users([\\/]++[^\\/]++)?|program ?(files.{0,6}|data))?[\\/*.]*+"
)
_WINDOWS_DATA = r"(?i)[a-z]:[\\/]++users[\\/]++[^\\/]++[\\/]++([^\\/]++)[\\/*]*+"


def removed(command: Command) -> list[str]:
    """The operands that go with all that is in them."""
    return [effect.word for effect in effects_of(command) if effect.kind == "remove" and effect.is_tree]


def system_folders(command: Command, home: str) -> Iterator[str]:
    for word in removed(command):
        if _is_certain(command, word) and is_vital(command, word, home):
            yield word


def system_folders_if_empty(command: Command, home: str) -> Iterator[str]:
    at_worst = replace(command, cwd=absolute(emptied(command.cwd), "/"))
    for word in removed(command):
        if not _is_certain(command, word) and is_vital(at_worst, Glob(emptied(word)), home):
            yield word


def data_folders(command: Command, home: str) -> Iterator[str]:
    for word in removed(command):
        is_data = holds_data(command, word, home)
        if word[1:2] == ":" and (in_profile := re.fullmatch(_WINDOWS_DATA, word)):
            is_data = not _is_no_data(in_profile[1])
        is_worse = is_data and _is_certain(command, word) and is_vital(command, word, home)
        if is_data and not is_worse and not _is_no_folder(command, word):
            yield word


def holds_data(command: Command, word: str, home: str) -> bool:
    return any(_holds_data(command, folder, home) for folder in folders_of(command, word))


def _is_certain(command: Command, word: str) -> bool:
    return emptied(word) == word and (word[:1] == "/" or emptied(command.cwd) == command.cwd)


def _is_no_folder(command: Command, word: str) -> bool:
    """Whether only a link or a file of this machine goes."""
    path = command.path(word)
    if not command.is_local or word.endswith(("/", "/.")) or path in SYSTEM:
        return False
    return os.path.islink(path) or os.path.isfile(path)


def folders_of(command: Command, word: str) -> list[str]:
    """The folder that goes or is emptied, as it is named and, on this machine, as it is once links are followed."""
    if not word or not is_known(word[0]) or word[1:2] == ":":
        return []
    path, is_glob = command.path(word), isinstance(word, Glob)
    path = comparable(path) if command.is_local else path
    names = path.split("/")
    while is_glob and re.fullmatch(EVERYTHING, names[-1]):
        names.pop()
    folder = "/".join(names) or "/"
    named = Glob(folder) if is_glob else folder
    follows_links = command.is_local and (folder != path or word.endswith(("/", "/.")))
    if not follows_links or not folder.isprintable() or len(folder) > MAX_PATH_CHARS:
        return [named]
    return [named, comparable(os.path.realpath(folder))]


def is_vital(command: Command, word: str, home: str) -> bool:
    if re.fullmatch(_WINDOWS_SYSTEM, word):
        return True
    vital = tuple(map(comparable, (*SYSTEM, home))) if command.is_local else SYSTEM
    named = any(_is_home(folder) or folder in vital or _may_name(folder, vital) for folder in folders_of(command, word))
    return named and not _is_no_folder(command, word)


def _is_home(folder: str) -> bool:
    parent, _, name = folder.rpartition("/")
    return parent in _HOMES and not _is_no_data(name)


def _is_no_data(name: str) -> bool:
    return re.fullmatch(f"{DISPOSABLE}|{FILE_NAME}", name[-255:]) is not None


def _may_name(folder: str, paths: Iterable[str]) -> bool:
    if not isinstance(folder, Glob) or len(folder) > MAX_PATH_CHARS:
        return False
    return any(path.count("/") == folder.count("/") for path in fnmatch.filter(paths, folder))


def _holds_data(command: Command, folder: str, home: str) -> bool:
    parent, _, name = folder.rpartition("/")
    if _is_no_data(name):
        return False
    if folder in (*_DATA, *_DATA_PARENTS) or parent in (*_DATA_PARENTS, "/root", comparable(home)) or _is_home(parent):
        return True
    if re.fullmatch(_STORES, folder):
        return True
    names_git = name == ".git" or (name[:1] == "." and _may_name(folder, [f"{parent}/.git"]))
    is_repository = names_git or folder.endswith(_HISTORY) or (command.is_local and os.path.isdir(f"{folder}/.git"))
    return is_repository and not re.search(r"/(\.cache|node_modules|vendor)/", f"{folder}/") and is_known(parent)
