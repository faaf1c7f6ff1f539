"""The places on this machine that self-protection watches, and whether a path touches one."""

import os
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from pathlib import Path

import msgspec
from msgspec import Struct

from audit.config.guard import each
from audit.config.section import expand
from audit.guard.own_rules import PROJECT_FILE
from audit.model import paths
from audit.model.command import Glob
from audit.model.paths import comparable
from audit.rules.context import Context
from audit.system import machine

_PACKAGES = ("audit", "cli", "storage", "queries", "audit_migrations")
_MAX_PATH_CHARS = 4096
_SHARED_FOLDERS = ("/tmp", "/var/tmp")  # clearing them out is housekeeping, whatever lies there


class Places(Struct, frozen=True):
    """Each as it is named and as it is once links are followed."""

    own: tuple[str, ...]  # this product's folders, and the paths that the user adds
    project_rules: tuple[str, ...]
    env_file: tuple[str, ...]
    users_settings: tuple[str, ...]
    settings: tuple[str, ...]
    handover: tuple[str, ...]
    real_folder: Callable[[str], str]  # which remembers its answers

    def spellings(self, path: str) -> tuple[str, ...]:
        """Of a path in a call. Most share a few folders, and `realpath` is slow."""
        if not _may_exist(path):
            return (path,)
        real = _resolved(path, self.real_folder)
        if real == path:
            return (path,)
        return path, Glob(real) if isinstance(path, Glob) else real


def places_of(context: Context) -> Places:
    return context.shared(_of_call)


_latest: list[tuple[object, Places]] = []


def _of_call(context: Context) -> Places:
    """Links may change between two calls, but the commands of a batch share one time."""
    key = context.time_us, context.call.project, context.home, context.config, context.env
    if not _latest or _latest[0][0] != key:
        _latest[:] = [(key, _places(context))]
    return _latest[0][1]


def _places(context: Context) -> Places:
    home, project = context.home, context.call.project
    hook_files = [client.protection.hook_files(project, context.env) for client in context.assistants.values()]
    handover, added = context.config.handover.dir, each(context.config.self_protection.paths)
    named = [expand(path) for path in added if path.startswith(("/", "~"))]
    real_folder = lru_cache(maxsize=1024)(os.path.realpath)
    spellings = partial(_spellings, real_folder)
    return Places(
        own=(*spellings(*map(str, (*home, machine.FOLDER, machine.STATE)), *named), *_program_files()),
        project_rules=spellings(f"{project}/{PROJECT_FILE}"),
        env_file=spellings(str(home.env_file), str(machine.ENV_FILE)),
        users_settings=tuple(path for files in hook_files for path in files.users),
        settings=spellings(*(path for files in hook_files for path in files.all)),
        handover=spellings(expand(handover)),
        real_folder=real_folder,
    )


@lru_cache(maxsize=1)
def _program_files() -> tuple[str, ...]:
    """Our packages, and the virtual environment that holds them and their libraries."""
    packages = [Path(__file__).parents[2] / name for name in _PACKAGES]
    environments = [folder for folder in Path(msgspec.__file__).parents[3:5] if (folder / "pyvenv.cfg").exists()]
    return _spellings(os.path.realpath, *map(str, packages + environments))


def _spellings(real_folder: Callable[[str], str], *paths: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*paths, *(_resolved(path, real_folder) for path in paths if _may_exist(path))]))


def _resolved(path: str, real_folder: Callable[[str], str]) -> str:
    folder, _, name = path.rpartition("/")
    is_link = os.access(path, os.F_OK, follow_symlinks=False) and os.path.islink(path)
    if is_link or name in ("", ".", "..") or not path.startswith("/"):
        return os.path.realpath(path)
    return f"{real_folder(folder or '/').rstrip('/')}/{name}"


def _may_exist(path: str) -> bool:
    return len(path) <= _MAX_PATH_CHARS and path.isprintable()


def touched(names: Iterable[str], places: tuple[str, ...], *, is_tree: bool = False) -> list[str]:
    """The places that one of the names is or lies in or, for a whole tree, lies above."""
    if paths.IS_MACOS:
        spelled = {comparable(place): place for place in places}
        names = (Glob(comparable(name)) if isinstance(name, Glob) else comparable(name) for name in names)
        return [spelled[place] for place in _touched(names, tuple(spelled), is_tree)]
    return _touched(names, places, is_tree)


def _touched(names: Iterable[str], places: tuple[str, ...], is_tree: bool) -> list[str]:
    found = []
    for name in names:
        folder = name.rstrip("/") + "/"
        goes_down = is_tree and name not in _SHARED_FOLDERS
        if isinstance(name, Glob):
            goes_down &= os.path.dirname(name) not in _SHARED_FOLDERS
            found += [place for place in places if _may_touch(folder.split("/")[:-1], place.split("/"), goes_down)]
            continue
        if name.startswith(places):
            found += [place for place in places if folder.startswith(f"{place}/")]
        if goes_down:
            found += [place for place in places if place.startswith(folder)]
    return found


def _may_touch(patterns: list[str], names: list[str], goes_down: bool) -> bool:
    return (goes_down or len(patterns) >= len(names)) and all(map(_matches, patterns, names))


def _matches(pattern: str, name: str) -> bool:
    return pattern == name or (fnmatchcase(name, pattern[:255]) and (name[:1] != "." or pattern[:1] == "."))
