"""Which classes there are, as one file sees them."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from audit.code.model import Source
from audit.code.php import interpreter
from audit.code.php.composer import project_of
from audit.code.php.names import names_in, short
from audit.code.php.scanning import declared_in
from audit.code.php.tree import arguments, callee, text_of

_PROBES = "class_exists interface_exists trait_exists enum_exists method_exists function_exists class_alias".split()
_EXTENSIONS = "couchbase ds gmagick mongodb openswoole rdkafka relay solr swoole zmq zookeeper".split()
_INCLUDES = ("require_expression", "require_once_expression", "include_expression", "include_once_expression")
_MAY_PROVIDE = re.compile(rb"(?i)_exists|_alias|require|include")  # spares most files a search of their tree
_LARAVEL_ALIASES = ("Illuminate\\Support\\Facades\\", "Illuminate\\Support\\")
_MAX_SUGGESTIONS = 3


class Lookup:
    def __init__(self, source: Source) -> None:
        self.source, self.names, self.project = source, names_in(source.text), project_of(source)
        self._in_file = {name.lower() for name in self.names.declared}
        self._namesakes: dict[str, list[str]] = {}

    def is_missing(self, name: str) -> bool:
        """False also where it cannot be known."""
        return self.can_know(name) and not self.exists(name)

    def can_know(self, name: str) -> bool:
        return self.project.has_map and (self.project.owns(name) or not self.project.lacks_packages)

    def is_of_a_package(self, name: str) -> bool:
        """Packages older than namespaces have names like `Swift_Mailer`. `Domain\\Order` may just lack its `App`."""
        is_cut_off = any(other.endswith(f"\\{name}") for other in self.namesakes(name))
        return not self.project.owns(name) and not is_cut_off and ("\\" in name or "_" in name)

    def is_namespace(self, name: str) -> bool:
        """As in `use Doctrine\\ORM\\Mapping as ORM`."""
        return name in self._namespaces or self.project.has_namespace(name)

    def exists(self, name: str) -> bool:
        lower, known = name.lower(), self.source.run.config.php.known_classes
        return bool(
            lower in self._in_file
            or lower in interpreter.builtin_classes()
            or self.project.locate(name)
            or any(fnmatchcase(lower, pattern.lstrip("\\").lower()) for pattern in known)
            or lower in self._provided
            or ("\\" not in name and any(self.project.locate(prefix + name) for prefix in _LARAVEL_ALIASES))
            or (not self.project.owns(name) and self._is_of_an_extension(lower))
        )

    def namesakes(self, name: str) -> list[str]:
        """Classes of the same short name, the likeliest first."""
        if name not in self._namesakes:
            self._namesakes[name] = self._find_namesakes(name)
        return self._namesakes[name]

    def _find_namesakes(self, name: str) -> list[str]:
        builtin = interpreter.builtin_classes().get(short(name).lower())
        own = self.project.classes_named(short(name), in_packages=False)
        own.sort(key=lambda other: -len(set(other.split("\\")) & set(name.split("\\"))))
        found = [builtin, *own] if builtin else own or self.project.classes_named(short(name), in_packages=True)
        return [other for other in found if other != name][:_MAX_SUGGESTIONS]

    def _is_of_an_extension(self, name: str) -> bool:
        """One that this machine has, that the project requires, or that is common; the last two by their names."""
        required = (package.removeprefix("ext-") for package in self.project.requires if package.startswith("ext-"))
        first, in_namespace, _ = name.partition("\\")
        extensions = (*_EXTENSIONS, *required)
        is_named_after_one = first in extensions if in_namespace else name.startswith(extensions)
        return is_named_after_one or name in interpreter.installed(self.source.run).classes

    @cached_property
    def _namespaces(self) -> set[str]:
        names = {reference.name for reference in self.names.references}
        return {name[:at] for name in names for at, char in enumerate(name) if char == "\\"}

    @cached_property
    def _provided(self) -> set[str]:
        """What the file includes by a literal path, and what it tests for before it relies on it."""
        tree, provided = self.names.tree, set[str]()
        for node in tree.nodes("function_call_expression", *_INCLUDES) if _MAY_PROVIDE.search(tree.data) else ():
            if node.type in _INCLUDES:
                provided.update(name for path in self._included(text_of(node)) for name in declared_in(path))
            elif callee(node) in _PROBES:
                provided.update(name.lower() for each in arguments(node) if (name := self.names.class_named_by(each)))
        return provided

    def _included(self, statement: str) -> Iterator[str]:
        if found := re.search(r"""['"]/?([^'"]+)['"][\s)]*$""", statement):
            folder = os.path.dirname(self.source.path)
            bases = (folder, os.path.dirname(folder), self.project.root, "")
            yield from (os.path.normpath(f"{base}/{found[1]}") for base in bases)
