"""php-services: the container knows what it must build, and what it knows exists."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from audit.code.model import CheckRun, Finding, Source
from audit.code.php.composer import project_of
from audit.code.php.lookup import Lookup
from audit.code.php.members import dependencies, find_class
from audit.code.php.names import Names, Reference, is_in_layer, names_in, namespace_of
from audit.code.php.tree import CALLS, arguments, callee, field, literal
from audit.system.text_files import read_text

RULE = "php-services"

_CONTAINER = re.compile(r"container(interface|\(\))?$", re.IGNORECASE)


class Services(NamedTuple):
    registered: dict[str, Reference | None]  # None for a class that is named by a string
    made_by_hand: set[str]

    def provides(self, name: str) -> bool:
        return name in self.registered or name in self.made_by_hand or bool(_CONTAINER.search(name))


def check(source: Source) -> Iterator[Finding]:
    file = source.run.config.php.services
    path = project_of(source).path(file)
    if not os.path.isfile(path):
        return
    lookup, is_services = Lookup(source), path == source.path
    services = _services(lookup.names) if is_services else source.run.once(_on_disk, path)
    lacking = _for_registered(lookup, services) if is_services else _for_declared(lookup, services)
    for reference in _fetched(lookup.names, from_anything=is_services):
        if reference.name not in services.registered and not _CONTAINER.search(reference.name):
            lacking.append((reference.name, lookup.names.tree.line(reference.node), "is fetched from the container"))
    for name, line, why in lacking:
        yield Finding(RULE, line, f"`{name}` {why}, but {file} does not register it. Add it there.")
    if is_services:
        for name, first in services.registered.items():
            if first and lookup.is_missing(name):
                text = f"`{name}` is registered, but does not exist. Create it, or correct the name."
                yield Finding(RULE, lookup.names.tree.line(first.node), text)


def _on_disk(_: CheckRun, path: str) -> Services:
    return _services(names_in(read_text(path) or ""))


def _services(names: Names) -> Services:
    fetched = set(_fetched(names, from_anything=True))
    strings = (text.lstrip("\\") for text in map(literal, names.tree.nodes("string", "encapsed_string")) if text)
    constants = (each for each in reversed(names.references) if each.use == "constant" and each not in fetched)
    registered: dict[str, Reference | None] = dict.fromkeys(strings)
    registered |= {each.name: each for each in constants}
    return Services(registered, {each.name for each in names.references if each.use in ("new", "call")})


def _fetched(names: Names, *, from_anything: bool) -> Iterator[Reference]:
    """By `get(X::class)`."""
    for call in names.tree.nodes(*CALLS):
        if callee(call) == "get" and len(given := arguments(call)) == 1:
            reference = names.held_by(given[0])
            is_container = from_anything or _CONTAINER.search(field(call, "object") or field(call, "scope"))
            if reference and reference.use == "constant" and is_container:
                yield reference


def _for_registered(lookup: Lookup, services: Services) -> list[tuple[str, int, str]]:
    return [
        (needed.name, lookup.names.tree.line(reference.node), f"is needed to build `{name}`")
        for name, reference in services.registered.items()
        if reference and name not in services.made_by_hand and (found := find_class(lookup, name))
        for needed in dependencies(*found)
        if not services.provides(needed.name)
    ]


def _for_declared(lookup: Lookup, services: Services) -> list[tuple[str, int, str]]:
    names, layer = lookup.names, lookup.source.run.config.php.controller
    lists_controllers = any(is_in_layer(namespace_of(name), layer) for name in services.registered)
    lacking = []
    for name, node in names.declared.items():
        is_concrete = node.type == "class_declaration" and all(c.type != "abstract_modifier" for c in node.children)
        if is_concrete and (name in services.registered or is_in_layer(namespace_of(name), layer)):
            needs = list(dependencies(names, node))
            if needs and lists_controllers and not services.provides(name):
                lacking.append((name, names.tree.line(node), "is a controller with dependencies"))
            lacking += [
                (needed.name, names.tree.line(needed.node), f"is needed to build `{name}`")
                for needed in needs
                if not services.provides(needed.name)
            ]
    return lacking
