"""Finding classes in folders. What was read is kept until it changes on disk, so a large project costs once."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain

from audit.code.php.names import namespace_of
from audit.system.text_files import read_text

Stamp = tuple[int, int, int]

_SUFFIXES = (".php", ".inc")
_NOT_ENTERED = {"vendor", "node_modules", ".git"}
_DECLARATION = re.compile(
    r"(?:^|[;{}\]]|<\?php)[ \t]*+(?:(?:abstract|final|readonly)\s++){0,2}"
    r"(namespace|class|interface|trait|enum)\b\s*+([\w\\]*+)",
    re.IGNORECASE | re.MULTILINE,
)
_ALIAS = re.compile(r"""class_alias\([^,()]{1,300},\s*['"]\\*([\w\\]+)['"]""")


class Folder:
    def __init__(self, path: str) -> None:
        self.folders: list[str] = []
        self.files: dict[str, list[str]] = {}  # by the lower-case name up to the first dot
        with suppress(OSError, ValueError), os.scandir(path) as entries:
            for entry in entries:
                if entry.name.endswith(_SUFFIXES):
                    self.files.setdefault(entry.name.partition(".")[0].lower(), []).append(entry.path)
                elif entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_ENTERED:
                    self.folders.append(entry.path)

    @cached_property
    def by_namespace(self) -> dict[str | None, list[str]]:
        """The files, under None where they had no class."""
        found: dict[str | None, list[str]] = {}
        for file in chain.from_iterable(self.files.values()):
            for namespace in {*map(namespace_of, declared_in(file))} or [None]:
                found.setdefault(namespace, []).append(file)
        return found


def stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size


def folders_below(path: str) -> Iterator[Folder]:
    waiting = [path]
    while waiting:
        path = waiting.pop()
        yield (found := _folder(path, stamp(path)))
        waiting += found.folders


def declared_in(path: str) -> dict[str, str]:
    """Class names by their lower case. Like Composer, this reads no tree: a wrong hit only spares a finding."""
    return _declared_in(path, stamp(path))


@lru_cache(maxsize=20_000)
def _folder(path: str, _: Stamp | None) -> Folder:
    return Folder(path)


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
