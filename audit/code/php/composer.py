"""Composer's autoload map, read as text: none of the project's code runs."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from glob import glob
from typing import Any

import msgspec
from msgspec import Struct, field

from audit.code.model import CheckRun, Source
from audit.code.php.names import namespace_of, short
from audit.code.php.scanning import Folder, Stamp, declared_in, folders_below, stamp
from audit.model.paths import expand
from audit.system.text_files import read_text

Prefixes = dict[str, str | list[str]] | list[None]  # PHP writes an empty object as `[]`

_SCAN_SECONDS = 30
_ENTRY = re.compile(r"'([^'\n]*)'\s*=>\s*((?:array\s*\(|\[)[^\n]*?[)\]](?=\s*(?:,|\)|\]|$))|[^,\n]*)", re.MULTILINE)
_PLACE = re.compile(r"(?:\$(vendorDir|baseDir)\s*\.\s*)?'([^'\n]*)'")


class Autoload(Struct, frozen=True):
    psr4: Prefixes = field(default_factory=dict, name="psr-4")
    psr0: Prefixes = field(default_factory=dict, name="psr-0")
    classmap: list[str] = []
    files: list[str] = []


class Manifest(Struct, frozen=True, rename="kebab"):
    autoload: Autoload | list[None] = []
    autoload_dev: Autoload | list[None] = []
    require: dict[str, Any] | list[None] = {}
    require_dev: dict[str, Any] | list[None] = {}
    config: dict[str, Any] | list[None] = {}


class Project:
    def __init__(self, run: CheckRun, root: str) -> None:
        self._run, self.root = run, root
        self.problem: str | None = None
        try:
            text = read_text(f"{root}/composer.json")
            manifest = msgspec.json.decode("{}" if text is None else text.removeprefix("\ufeff"), type=Manifest)
        except (msgspec.MsgspecError, RecursionError) as error:
            manifest, self.problem = Manifest(), str(error)
        self.requires = _table(manifest.require) | _table(manifest.require_dev)
        self.vendor = os.path.join(root, str(_table(manifest.config).get("vendor-dir", "vendor")))
        self._own = [each for each in (manifest.autoload, manifest.autoload_dev) if isinstance(each, Autoload)]
        self._own_psr4 = self._prefixes(each.psr4 for each in self._own)
        self._own_psr0 = self._prefixes(each.psr0 for each in self._own)
        self._scanned = [os.path.join(root, path) for each in self._own for path in (*each.classmap, *each.files)]
        self._located: dict[str, str | None] = {}

    @property
    def has_map(self) -> bool:
        """Without one the project loads its classes in a way of its own."""
        return bool(self._own_psr4 or self._own_psr0 or self._scanned)

    @cached_property
    def lacks_packages(self) -> bool:
        """As before `composer install`, or where that runs in a container."""
        is_installed = any(self._generated.values())
        return not is_installed and any("/" in package for package in self.requires)

    def path(self, setting: str) -> str:
        """A path of the configuration starts at the project."""
        return os.path.normpath(os.path.join(self.root, expand(setting)))

    def owns(self, name: str) -> bool:
        return any(prefix and name.startswith(prefix) for prefix in (*self._own_psr4, *self._own_psr0))

    def locate(self, name: str) -> str | None:
        """The file of a class."""
        if name not in self._located:
            self._located[name] = next(filter(os.path.isfile, self._mapped(name)), None) or self._scan_for(name)
        return self._located[name]

    def has_namespace(self, name: str) -> bool:
        return any(os.path.isdir(path.removesuffix(".php")) for path in self._mapped(f"{name}\\"))

    def classes_named(self, short_name: str, *, in_packages: bool) -> list[str]:
        wanted = short_name.lower()
        folders = self._package_folders if in_packages else self._own_folders
        files = [file for folder in folders for file in folder.files.get(wanted, ())]
        if in_packages:
            classmap = self._generated["classmap"]
            files += [paths[0] for name, paths in classmap.items() if name.endswith(short_name) and paths]
        return sorted({name for file in files for name in declared_in(file).values() if short(name).lower() == wanted})

    def _mapped(self, name: str) -> Iterator[str]:
        for prefixes in (self._own_psr4, self._generated["psr4"]):
            for end in (*(at + 1 for at, char in enumerate(name) if char == "\\"), 0):
                rest = name[end:].replace("\\", "/")
                yield from (f"{folder}/{rest}.php" for folder in prefixes.get(name[:end], ()))
        yield from self._generated["classmap"].get(name, ())
        path = (name.removesuffix(short(name)) + short(name).replace("_", "/")).replace("\\", "/")
        for prefix, folders in (*self._own_psr0.items(), *self._generated["namespaces"].items()):
            if name.startswith(prefix):
                yield from (f"{folder}/{path}.php" for folder in folders)

    def _scan_for(self, name: str) -> str | None:
        """The generated class map is as old as the last `composer dump-autoload`."""
        wanted = name.lower()
        return next((file for file in self._may_declare(wanted) if wanted in declared_in(file)), None)

    def _may_declare(self, name: str) -> Iterator[str]:
        stem, namespace = short(name), namespace_of(name)
        yield from (file for folder in self._scanned_folders for file in folder.files.get(stem, ()))
        yield from self._scanned
        yield from (path for paths in self._generated["files"].values() for path in paths)
        for key in (namespace, None):
            yield from (file for folder in self._scanned_folders for file in folder.by_namespace.get(key, ()))

    @cached_property
    def _scanned_folders(self) -> list[Folder]:
        return self._below(found for path in self._scanned for found in (glob(path) if "*" in path else [path]))

    @cached_property
    def _own_folders(self) -> list[Folder]:
        mapped = (*self._own_psr4.values(), *self._own_psr0.values())
        return self._below(path for paths in mapped for path in paths) + self._scanned_folders

    @cached_property
    def _package_folders(self) -> list[Folder]:
        mapped = (*self._generated["psr4"].values(), *self._generated["namespaces"].values())
        return self._below(path for paths in mapped for path in paths)

    def _below(self, paths: Iterable[str]) -> list[Folder]:
        if roots := set(paths):
            self._run.allow_seconds(_SCAN_SECONDS)
        return [folder for root in roots for folder in folders_below(root)]

    @cached_property
    def _generated(self) -> dict[str, dict[str, list[str]]]:
        kinds = ("psr4", "namespaces", "classmap", "files")
        paths = {kind: f"{self.vendor}/composer/autoload_{kind}.php" for kind in kinds}
        return {kind: _generated_map(path, stamp(path), self.root, self.vendor) for kind, path in paths.items()}

    def _prefixes(self, tables: Iterable[Prefixes]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for table in tables:
            for prefix, paths in _table(table).items():
                folders = [paths] if isinstance(paths, str) else paths
                found.setdefault(prefix, []).extend(os.path.join(self.root, folder) for folder in folders)
        return found


def project_of(source: Source) -> Project:
    """The nearest folder with a `composer.json`; without one, the session's."""
    folder = os.path.dirname(source.path)
    while not os.path.isfile(f"{folder}/composer.json"):
        if folder == (folder := os.path.dirname(folder)):
            return source.run.once(Project, source.run.folder)
    return source.run.once(Project, folder)


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


@lru_cache(maxsize=16)
def _generated_map(path: str, _: Stamp | None, root: str, vendor: str) -> dict[str, list[str]]:
    bases = {"vendorDir": vendor, "baseDir": root, "": ""}
    return {
        key.replace("\\\\", "\\"): [bases[base] + rest for base, rest in _PLACE.findall(places)]
        for key, places in _ENTRY.findall(read_text(path) or "")
    }
