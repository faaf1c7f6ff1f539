"""Which files the paths and globs of the configuration mean."""

import os

from audit.code.model import CheckRun
from audit.config.code import Checker
from audit.model.paths import covers, expand


def is_skipped(run: CheckRun, path: str) -> bool:
    return any(_covers_in_project(run, skip, path) for skip in run.config.code.skip)


def checkers_for(run: CheckRun, path: str) -> list[Checker]:
    wanted = (checker for checker in run.config.checker if run.policy.is_on("checker", checker.id))
    return [each for each in wanted if _covers_in_project(run, each.path, path) and _fits_name(each.path, path)]


def really_covers(folder: str, path: str) -> bool:
    """With the symlinks of both resolved."""
    return os.path.isabs(folder := expand(folder)) and covers(os.path.realpath(folder), os.path.realpath(path))


def _covers_in_project(run: CheckRun, pattern: str, path: str) -> bool:
    """The folders that lead to the project do not count: it may well lie in one named `tests` or `src`."""
    if not os.path.isabs(expand(pattern)):
        path = os.path.relpath(path, os.path.commonpath([path, os.path.abspath(run.folder)]))
    return covers(pattern, path)


def _fits_name(pattern: str, path: str) -> bool:
    """`*.js` means files, not all that lies in the folder `chart.js`."""
    last = os.path.basename(pattern)
    return "*" not in last or covers(last, os.path.basename(path))
