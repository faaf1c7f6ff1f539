"""Where Git's working trees begin, and what they ignore."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from audit.files.git import Repository
from audit.model.paths import real_path
from audit.shell.options import Arguments

_OF_A_WORKTREE = r"(.+?)(?:/\.git)?/worktrees/[^/]+"


def top_of(folder: str) -> str | None:
    """The innermost working tree around a folder, which need not exist."""
    with suppress(ValueError):
        folder = real_path(folder)
        while not os.access(f"{folder}/.git", os.F_OK, follow_symlinks=False):
            if folder == "/":
                return None
            folder = folder.rpartition("/")[0] or "/"
        return folder
    return None


def is_worktree(top: str) -> bool:
    return _main_of(top) is not None


def main_folder(folder: str) -> str:
    """The same folder in the repository's main working tree: its worktrees are one project."""
    folder = real_path(folder)
    top = top_of(folder)
    main = top and _main_of(top)
    return main + folder.removeprefix(top) if top and main else folder


def ignored_among(paths: Iterable[str]) -> set[str]:
    """Those that Git ignores and does not track; a folder ends in a slash. If Git fails, all count as ignored."""
    by_top: dict[str, list[str]] = defaultdict(list)
    real_top = cache(lambda folder: real_path(folder) == folder and top_of(folder))
    for path in paths:
        if top := real_top(os.path.dirname(path.rstrip("/"))):
            by_top[top].append(path)
    ignored: set[str] = set()
    for top, some in by_top.items():
        found = Repository(top, Arguments({}, []), os.environ).ignored(some)
        is_repository = os.path.isfile(f"{top}/.git") or os.path.exists(f"{top}/.git/HEAD")
        ignored.update(some if found is None and is_repository and shutil.which("git") else found or ())
    return ignored


def ignored_of(is_folder: Mapping[str, bool]) -> set[str]:
    """The same for paths that are spelled as usual, and need not exist any more."""
    spelled = (f"{path}/" if is_folder[path] else path for path in is_folder)
    return {path.removesuffix("/") for path in ignored_among(spelled)}


def git_folder(folder: str) -> str | None:
    """Of the working tree around it."""
    top = top_of(folder)
    return top and (_link_of(top) or f"{top}/.git")


def shared_folder(git_folder: str) -> str:
    """The one that a repository's worktrees have in common."""
    around = os.path.dirname(git_folder)
    return os.path.dirname(around) if around.endswith("/worktrees") else git_folder


def worktree_on(ref: str, folder: str) -> str | None:
    """The added worktree that has this branch checked out, in the repository around a folder."""
    if not (own := git_folder(folder)):
        return None
    for each in Path(shared_folder(own)).glob("worktrees/*"):
        with suppress(OSError):
            if os.fsdecode((each / "HEAD").read_bytes()).strip() == f"ref: {ref}":
                link = os.fsdecode((each / "gitdir").read_bytes()).strip()
                return os.path.dirname(real_path(f"{each / link}"))
    return None


def _link_of(top: str) -> str | None:
    """Where a worktree or a submodule has its repository."""
    with suppress(OSError):
        if os.path.isfile(f"{top}/.git"):
            with open(f"{top}/.git", "rb") as file:
                text = os.fsdecode(file.read(8192)).strip()
            return real_path(os.path.join(top, text.removeprefix("gitdir: ")))
    return None


def _main_of(top: str) -> str | None:
    link = re.fullmatch(_OF_A_WORKTREE, _link_of(top) or "")
    return link[1] if link else None
