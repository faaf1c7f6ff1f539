"""Asking Git about a repository without running anything that the repository configures."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from audit.files.listers import NoAnswer, names_in, output
from audit.shell.options import Arguments

_SETTINGS = ("core.fsmonitor=", "core.hooksPath=/dev/null", "core.untrackedCache=false", "safe.directory=*")
_NO_FILTER = ("clean=", "smudge=", "process=", "required=false")
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C"}


class GitFailed(Exception):
    """Its text says why."""


class Repository:
    def __init__(self, folder: str, options: Arguments, env: Mapping[str, str]) -> None:
        """`options` are those before the subcommand."""
        self.folder = os.path.join(folder, *options.values("-C"))
        self._places = [f"{name}={place}" for name in ("--git-dir", "--work-tree") for place in options.values(name)]
        self._env = {name: env[name] for name in ("HOME", "XDG_CONFIG_HOME") if name in env} | _ENVIRONMENT
        self._settings = list(_SETTINGS)

    @cached_property
    def top(self) -> str | None:
        """The working tree's folder; None outside a repository."""
        here = Path(self.folder)
        if not os.path.isdir(here) or not (self._places or any(map(_has_git, (here, *here.resolve().parents)))):
            return None
        found = self._ask("rev-parse", "--show-toplevel")
        return os.fsdecode(found.removesuffix(b"\n")) if found else None

    def at(self, folder: str) -> "Repository":
        return Repository(os.path.join(self.folder, folder), Arguments({}, []), self._env)

    def is_revision(self, name: str) -> bool:
        return bool(self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{tree}}"))

    def status(self, pathspec: list[str], *, untracked: bool = False) -> list[tuple[str, str]]:
        """Git's two letters and the path. Comparing a file would run the filters that its attributes name."""
        keys = self._names("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        if any("=" in key for key in keys):  # `-c` cannot name such a filter
            raise GitFailed("the name of one of its filters has a `=`")
        self._settings += [f"{key.rpartition('.')[0]}.{setting}" for key in keys for setting in _NO_FILTER]
        options = "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "-uall" if untracked else "-uno"
        return [(entry[:2], self._path(entry[3:])) for entry in self._names("status", *options, "--", *pathspec)]

    def files(self, pathspec: list[str], *options: str) -> list[str]:
        return list(map(self._path, self._names("ls-files", "-z", "--full-name", *options, "--", *pathspec)))

    def assumed_unchanged(self, pathspec: list[str]) -> list[str]:
        """`status` hides their changes, but Git overwrites them all the same."""
        entries = names_in(self._ask("ls-files", "-z", "-v", "--full-name", "--", *pathspec) or b"")
        return [self._path(entry[2:]) for entry in entries if entry[0] == "h"]

    def in_stash(self, stash: str) -> list[str]:
        tracked = self._ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", f"{stash}^1", stash)
        untracked = self._ask("ls-tree", "-r", "-z", "--name-only", "--full-tree", f"{stash}^3")
        return list(map(self._path, names_in((tracked or b"") + (untracked or b""))))

    def differing_from(self, revision: str, pathspec: list[str]) -> list[str]:
        options = "--cached", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=all"
        return list(map(self._path, self._names("diff-index", *options, revision, "--", *pathspec)))

    def staged(self, path: str, max_bytes: int) -> bytes | None:
        with suppress(GitFailed):
            return self._ask("cat-file", "blob", f":0:{os.path.relpath(path, self.top)}", max_bytes=max_bytes)
        return None

    def ignored(self, paths: list[str]) -> list[str] | None:
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        with suppress(GitFailed):
            found = self._ask("check-ignore", "-z", "--stdin", stdin=names, max_bytes=len(names))
            return None if found is None else names_in(found)
        return None

    def _path(self, name: str) -> str:
        return os.path.join(self.top or "", name)

    def _names(self, *arguments: str) -> list[str]:
        if (data := self._ask(*arguments)) is None:
            raise GitFailed(f"`git {arguments[0]}` failed")
        return names_in(data)

    def _ask(self, *arguments: str, stdin: bytes = b"", **limits: int) -> bytes | None:
        settings = [word for setting in self._settings for word in ("-c", setting)]
        argv = ["git", "--no-pager", *self._places, *settings, *arguments]
        try:
            return output(argv, self.folder, self._env, fine=(0, 1), stdin=stdin, **limits)
        except NoAnswer as failure:
            raise GitFailed(str(failure)) from None


def _has_git(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")
