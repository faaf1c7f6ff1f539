"""The places on this machine that self-protection watches, and whether a path touches one."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from audit.claude.message import claude_folder
from audit.config.section import expand
from audit.guard.own_rules import PROJECT_FILE
from audit.home import Home
from audit.hook.context import Hook
from audit.shell.model import Glob

_PACKAGES = ("audit", "cli", "storage", "queries", "audit_migrations")
_SHARED_FOLDERS = ("/tmp", "/var/tmp")  # clearing them out is housekeeping, whatever lies there


class Places(NamedTuple):
    """Each as it is named and as it is once links are followed."""

    own: tuple[str, ...]  # this product's folders, and the paths that the user adds
    project_rules: tuple[str, ...]
    env_file: tuple[str, ...]
    users_settings: tuple[str, ...]
    settings: tuple[str, ...]
    handover: tuple[str, ...]


def places_of(hook: Hook) -> Places:
    env, config = hook.env, hook.config
    folders = env.get("CLAUDE_CONFIG_DIR", ""), env.get("HOME", ""), hook.message.project, config.handover.dir
    return _places(hook.home, *folders, config.self_protection.paths, hook.event.time_us)


@lru_cache(maxsize=1)
def _places(
    home: Home, claude: str, user: str, project: str, handover: str, added: tuple[str, ...], _time: int
) -> Places:
    """Links may change between two calls, but the commands of a batch share one time."""
    users = (f"{claude_folder({'CLAUDE_CONFIG_DIR': claude})}/settings.json", f"{user}/.claude/settings.json")
    named = [expand(path) for path in added if path.startswith(("/", "~"))]
    return Places(
        own=(*spellings(*map(str, home), *named), *_program_files()),
        project_rules=spellings(f"{project}/{PROJECT_FILE}"),
        env_file=spellings(str(home.env_file)),
        users_settings=users,
        settings=spellings(*users, f"{project}/.claude/settings.json", f"{project}/.claude/settings.local.json"),
        handover=spellings(expand(handover)),
    )


@lru_cache(maxsize=1)
def _program_files() -> tuple[str, ...]:
    """Our packages, and the virtual environment that holds them and their libraries."""
    packages = [Path(__file__).parents[2] / name for name in _PACKAGES]
    environments = [folder for folder in Path(msgspec.__file__).parents[3:5] if (folder / "pyvenv.cfg").exists()]
    return spellings(*map(str, packages + environments))


def spellings(*paths: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for path in paths for name in (path, _resolved(path))))


def touched(names: Iterable[str], places: tuple[str, ...], *, is_tree: bool = False) -> list[str]:
    """The places that one of the names is or lies in or, for a whole tree, lies above."""
    found = []
    for name in names:
        folder = name.rstrip("/") + "/"
        goes_down = is_tree and name not in _SHARED_FOLDERS
        if isinstance(name, Glob):
            goes_down &= os.path.dirname(name) not in _SHARED_FOLDERS
            found += [place for place in places if _may_touch(folder.split("/")[:-1], place.split("/"), goes_down)]
        elif goes_down or name.startswith(places):
            found += [
                each for each in places if folder.startswith(f"{each}/") or (goes_down and each.startswith(folder))
            ]
    return found


def _may_touch(patterns: list[str], names: list[str], goes_down: bool) -> bool:
    return (goes_down or len(patterns) >= len(names)) and all(map(_matches, patterns, names))


def _matches(pattern: str, name: str) -> bool:
    return pattern == name or (fnmatchcase(name, pattern[:255]) and (name[:1] != "." or pattern[:1] == "."))


def _resolved(path: str) -> str:
    """`realpath`, which is slow, only for a path that can have a link in it."""
    if not path.isprintable() or len(path) > 4096:
        return path
    end = 0
    while end < len(path):
        end = path.find("/", end + 1) % (len(path) + 1)
        if not os.access(path[:end], os.F_OK, follow_symlinks=False):
            break
        if os.path.islink(path[:end]):
            real = os.path.realpath(path)
            return Glob(real) if isinstance(path, Glob) else real
    return path
