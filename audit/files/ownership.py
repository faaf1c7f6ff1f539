"""Giving files the owner and mode of their `[[permissions]]` entry."""

import errno
import grp
import os
import pwd
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from audit.config.files import PermissionRule, mode_of
from audit.model.paths import expand
from storage.errors import Failure

_OPEN = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


class Tree:
    """One entry of `[[permissions]]`, with its names looked up."""

    def __init__(self, rule: PermissionRule) -> None:
        self.root = os.path.realpath(expand(rule.path))
        self._rule = rule
        self._ids: tuple[int, int] | None = None

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.root}/")

    def wanted(self, status: os.stat_result) -> tuple[int, int, int]:
        """Owner, group and mode."""
        self._ids = self._ids or (
            _id_of(self._rule.owner, pwd.getpwnam, "user"),
            _id_of(self._rule.group, grp.getgrnam, "group"),
        )
        uid, gid = self._ids
        setting = self._rule.dir_mode if stat.S_ISDIR(status.st_mode) else self._rule.file_mode
        bits = None if setting is None else mode_of(setting)
        mode = stat.S_IMODE(status.st_mode) if bits is None else _mode(status.st_mode, bits)
        owner = status.st_uid if uid < 0 else uid
        group = status.st_gid if gid < 0 else gid
        return owner, group, mode

    def is_wrong(self, status: os.stat_result) -> bool:
        is_plain = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
        return is_plain and self.wanted(status) != (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode))

    def fix(self, path: str) -> None:
        """Others may write in the tree, so each name is opened inside its folder, and never through a symlink."""
        with ExitStack() as stack:
            descriptor = None
            for name in (self.root, *filter(None, path.removeprefix(self.root).split("/"))):
                descriptor = os.open(name, _OPEN, dir_fd=descriptor)
                stack.callback(os.close, descriptor)
            assert descriptor is not None
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                raise OSError(errno.EMLINK, "it has hard links, which may lie outside the tree")
            if self.is_wrong(status):
                uid, gid, mode = self.wanted(status)
                os.fchmod(descriptor, mode & 0o1777)  # this much holds also where only root could give it away
                os.fchown(descriptor, uid, gid)
                os.fchmod(descriptor, mode)


class Trees:
    """All entries. Where they nest, the innermost decides."""

    def __init__(self, rules: Sequence[PermissionRule]) -> None:
        self._trees = sorted(map(Tree, rules), key=lambda tree: -len(tree.root))
        self.problems: list[str] = []

    def roots(self) -> list[str]:
        """The outermost ones."""
        roots = {tree.root for tree in self._trees}
        return sorted(root for root in roots if not any(root.startswith(f"{other}/") for other in roots))

    def tree_of(self, path: str) -> Tree | None:
        return next((tree for tree in self._trees if tree.holds(path)), None)

    def fix(self, path: str, status: os.stat_result, *, dry_run: bool = False) -> tuple[int, int, int] | None:
        """The new owner, group and mode, if they differ. A failure is added to `problems`."""
        tree = self.tree_of(path)
        if not tree or not tree.is_wrong(status):
            return None
        try:
            if not dry_run:
                tree.fix(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            self.problems.append(f"{path}: {error.strerror}")
            return None
        return tree.wanted(status)

    def walk(self, root: str) -> Iterator[tuple[str, os.stat_result]]:
        """The folder and all below it, without following a symlink."""
        with suppress(FileNotFoundError):
            yield root, os.lstat(root)
        folders = [root]
        while folders:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        try:
                            status = entry.stat(follow_symlinks=False)
                        except FileNotFoundError:
                            continue
                        if stat.S_ISDIR(status.st_mode):
                            folders.append(entry.path)
                        yield entry.path, status
            except FileNotFoundError:
                continue
            except OSError as error:
                self.problems.append(f"{error.filename}: {error.strerror}")


def _mode(current: int, setting: int) -> int:
    if stat.S_ISDIR(current):
        mode = setting | current & (stat.S_ISGID | stat.S_ISVTX)
    else:
        mode = setting | current & 0o111 & (setting >> 2)  # whoever may read it may still run it
    is_private = not current & stat.S_IROTH
    return mode & (current | ~0o077) if is_private else mode


def _id_of(name: str | int | None, look_up: Callable[[str], Sequence[Any]], what: str) -> int:
    if name is None or str(name).isdecimal():
        return -1 if name is None else int(name)
    try:
        return int(look_up(str(name))[2])
    except (KeyError, ValueError):
        raise Failure(f"[[permissions]] names the {what} `{name}`, which does not exist; correct it") from None
