"""Which files get versions."""

import os
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from audit.config.files import MEGABYTE, BackupSettings
from audit.files.repositories import ignored_among
from audit.model.paths import covers, expand, real_path
from audit.system.home import Home
from storage.file_state import Skip

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

_GENERATED = frozenset(
    """vendor node_modules .git .venv venv site-packages .tox .nox
    __pycache__ .cache .mypy_cache .pytest_cache .ruff_cache .phpunit.cache""".split()
)
BUILD_OUTPUT = frozenset(
    """build _build dist out target obj coverage htmlcov .next .nuxt .output .svelte-kit .angular .turbo .parcel-cache
    .gradle .terraform cmake-build-debug cmake-build-release""".split()
)
_MARKS_OF_GENERATED = ("pyvenv.cfg", "CACHEDIR.TAG")
_real_folder = lru_cache(maxsize=1)(real_path)  # the data folder stays where it is
_KERNEL = ("/proc/", "/sys/")  # their files look regular, but a read may block or consume


class Coverage:
    def __init__(self, settings: BackupSettings, home: Home, project: str, redactor: "Redactor") -> None:
        self._redactor = redactor
        self.max_bytes = int(settings.max_mb * MEGABYTE)
        self.project = real_path(project)
        self._paths, self._exclude = _with_real_paths(settings.paths), _with_real_paths(settings.exclude)
        self.has_patterns = bool(self._paths or self._exclude)  # without any, a file is refused only with its folder
        # Closing any descriptor of the journal would drop SQLite's locks on it.
        self.own_folder = _real_folder(home.data) + "/"
        self._generated: dict[str, bool] = {}

    def redacted(self, path: str) -> str:
        return self._redactor.path(path, self.project)

    def refusal(self, path: str, *, is_folder: bool) -> Skip | None:
        if path.startswith(_KERNEL):
            return "special"
        if f"{path}/".startswith(self.own_folder) or self.is_generated(path if is_folder else os.path.dirname(path)):
            return "excluded"
        if any(covers(pattern, path) for pattern in self._exclude):
            return "excluded"
        if self._paths and not any(covers(pattern, path) for pattern in self._paths):
            return None if is_folder and any(_may_lie_below(each, path) for each in self._paths) else "outside"
        return None

    def is_generated(self, folder: str) -> bool:
        """The folders that lead to the project do not count: it may well lie in /srv/vendor."""
        if folder not in self._generated:
            parent, name = os.path.split(folder)
            self._generated[folder] = not f"{self.project}/".startswith(f"{folder.rstrip('/')}/") and (
                name in _GENERATED
                or self.is_generated(parent)
                or any(os.access(f"{folder}/{mark}", os.F_OK) for mark in _MARKS_OF_GENERATED)
                or (name in BUILD_OUTPUT and bool(ignored_among([f"{folder}/"])))
            )
        return self._generated[folder]


def _with_real_paths(patterns: tuple[str, ...]) -> set[str]:
    """Files are known by their real paths, and a setting may name them through a symlink."""
    expanded = set(map(expand, patterns))
    return expanded | {real_path(pattern) for pattern in expanded if os.path.isabs(pattern)}


def _may_lie_below(pattern: str, folder: str) -> bool:
    if not os.path.isabs(pattern) or "{" in pattern:
        return True
    return all(map(fnmatchcase, folder.split("/"), pattern.partition("**")[0].rstrip("/").split("/")))
