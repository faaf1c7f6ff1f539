"""Finding classes in folders. What was read is kept until it changes on disk, so a large project costs once."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from audit.claude.edits import read_text

Stamp = tuple[int, int, int]

_SUFFIXES = (".php", ".inc")
_NOT_ENTERED = {"vendor", "node_modules", ".git"}
_DECLARATION = re.compile(
    r"(?:^|[;{}\]]|<\?php)[ \t]*+(?:(?:abstract|final|readonly)\s++){0,2}"
    r"(namespace|class|interface|trait|enum)\b\s*+([\w\\]*+)",
    re.IGNORECASE | re.MULTILINE,
)
_ALIAS = re.compile(r"""class_alias\([^,()]{1,300},\s*['"]\\*([\w\\]+)['"]""")


class Folder(NamedTuple):
    folders: list[str]
    files: dict[str, list[str]]  # by the lower-case name up to the first dot


def stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def folders_below(path: str) -> Iterator[Folder]:
    waiting = [path]
    while waiting:
        yield (found := folder(waiting.pop()))
        waiting += found.folders


def folder(path: str) -> Folder:
    return _folder(path, stamp(path))


def declared_in(path: str) -> dict[str, str]:
    """Class names by their lower case. Like Composer, this reads no tree: a wrong hit only spares a finding."""
    return _declared_in(path, stamp(path))


@lru_cache(maxsize=20_000)
def _folder(path: str, _: Stamp | None) -> Folder:
    found = Folder([], {})
    with suppress(OSError, ValueError), os.scandir(path) as entries:
        for entry in entries:
            if entry.name.endswith(_SUFFIXES):
                found.files.setdefault(entry.name.partition(".")[0].lower(), []).append(entry.path)
            elif entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_ENTERED:
                found.folders.append(entry.path)
    return found


@lru_cache(maxsize=50_000)
def _declared_in(path: str, _: Stamp | None) -> dict[str, str]:
    text, namespace = read_text(path) or "", ""
    names = [alias.replace("\\\\", "\\") for alias in _ALIAS.findall(text)]
    for keyword, name in _DECLARATION.findall(text):
        if keyword.lower() == "namespace":
            namespace = f"{name}\\" if name else ""
        elif name:
            names.append(namespace + name)
    return {name.lower(): name for name in names}
