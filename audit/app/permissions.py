"""Giving whole trees the owner and mode that the configuration names."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from audit.app.opening import configuration
from audit.files.ownership import Trees
from audit.system.home import Home
from storage.errors import Failure
from storage.file_state import path_text
from storage.reader import Row

Track = Callable[[Iterator[Any]], Iterable[Any]]


class Fixing(NamedTuple):
    roots: list[str]
    fixed: list[Row]
    problems: list[str]


def fix_trees(home: Home, *, dry_run: bool, track: Track = iter) -> Fixing:
    if not (rules := configuration(home).permissions):
        raise Failure(f"{home.config_file} has no [[permissions]] entry; add one with `path` and `owner`")
    trees = Trees(rules)
    fixed = list(_fixed(trees, dry_run, track))
    return Fixing(list(trees.roots()), fixed, trees.problems)


def _fixed(trees: Trees, dry_run: bool, track: Track) -> Iterator[Row]:
    for root in trees.roots():
        if not os.path.isdir(root):
            raise Failure(f"{root} is no folder; correct `path` in [[permissions]]")
        for path, status in track(trees.walk(root)):
            if fixed := trees.fix(path, status, dry_run=dry_run):
                was = status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)
                yield {"path": path_text(path), "was": "{}:{} {:o}".format(*was), "now": "{}:{} {:o}".format(*fixed)}
