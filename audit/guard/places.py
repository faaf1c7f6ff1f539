"""The places on this machine that self-protection watches, and whether a path touches one."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec

from audit.config.guard import as_tuple
from audit.config.project_rules import PROJECT_FILE
from audit.model import paths
from audit.model.assistant import HookFiles
from audit.model.command import Glob
from audit.model.paths import MAX_PATH_CHARS, comparable, expand
from audit.rules.context import Context
from audit.system import machine

_PACKAGES = ("audit", "cli", "storage", "queries", "audit_migrations")
_MAX_DEPTH = 50
_SHARED_FOLDERS = ("/tmp", "/var/tmp")  # clearing them out is housekeeping, whatever lies there


class Places:
    """Each as it is named and as it is once links are followed. Following them is slow, so it waits for the need."""

    def __init__(self, context: Context) -> None:
        self._home, self._project, self._config = context.home, context.call.project, context.config
        self._assistants, self._env = context.assistants, context.env
        self._links = _Links()

    @cached_property
    def own(self) -> tuple[str, ...]:
        """This product's folders, and the paths that the user adds."""
        added = [expand(path) for path in as_tuple(self._config.self_protection.paths) if path.startswith(("/", "~"))]
        folders = map(str, (*self._home, machine.FOLDER, machine.STATE))
        return (*self._links.spellings(*folders, *added), *_program_files())

    @cached_property
    def project_rules(self) -> tuple[str, ...]:
        return self._links.spellings(f"{self._project}/{PROJECT_FILE}")

    @cached_property
    def env_file(self) -> tuple[str, ...]:
        return self._links.spellings(str(self._home.env_file), str(machine.ENV_FILE))

    @cached_property
    def users_settings(self) -> tuple[str, ...]:
        return tuple(path for files in self._hook_files() for path in files.users)

    @cached_property
    def settings(self) -> tuple[str, ...]:
        return self._links.spellings(*(path for files in self._hook_files() for path in files.all))

    @cached_property
    def handover(self) -> tuple[str, ...]:
        return self._links.spellings(expand(self._config.handover.dir))

    def spellings(self, path: str) -> tuple[str, ...]:
        """Of a path in a call."""
        names = self._links.spellings(path)
        return tuple(map(Glob, names)) if isinstance(path, Glob) else names

    def _hook_files(self) -> list[HookFiles]:
        return [client.protection.hook_files(self._project, self._env) for client in self._assistants.values()]


class _Links:
    """Most paths share a few folders, so each folder is looked at once."""

    def __init__(self) -> None:
        self._real = {"": ""}
        self._missing: set[str] = set()  # nothing below these needs a look

    def spellings(self, *paths: str) -> tuple[str, ...]:
        real = [self._resolved(path) or "/" for path in paths if _may_exist(path)]
        return tuple(dict.fromkeys([*paths, *real]))

    def _resolved(self, path: str) -> str:
        """The root is the empty string here."""
        if path in self._real:
            return self._real[path]
        folder, slash, name = path.rpartition("/")
        is_plain = slash and name not in ("", ".", "..") and path.count("/") < _MAX_DEPTH
        real = f"{self._resolved(folder)}/{name}" if is_plain else ""
        if is_plain and (folder in self._missing or not os.access(path, os.F_OK, follow_symlinks=False)):
            self._missing.add(path)
        elif not is_plain or os.path.islink(path):
            real = os.path.realpath(path).rstrip("/")
        self._real[path] = real
        return real


def places_of(context: Context) -> Places:
    return context.shared(_of_call)


_latest: list[tuple[object, Places]] = []


def _of_call(context: Context) -> Places:
    """Links may change between two calls, but the commands of a batch share one time."""
    key = context.time_us, context.call.project, context.home, context.config, context.env
    if not _latest or _latest[0][0] != key:
        _latest[:] = [(key, Places(context))]
    return _latest[0][1]


@lru_cache(maxsize=1)
def _program_files() -> tuple[str, ...]:
    """Our packages, and the virtual environment that holds them and their libraries."""
    packages = [Path(__file__).parents[2] / name for name in _PACKAGES]
    environments = [folder for folder in Path(msgspec.__file__).parents[3:5] if (folder / "pyvenv.cfg").exists()]
    return _Links().spellings(*map(str, packages + environments))


def _may_exist(path: str) -> bool:
    return len(path) <= MAX_PATH_CHARS and path.isprintable()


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
