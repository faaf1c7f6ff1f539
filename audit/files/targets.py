"""The paths that an effect reaches."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from audit.files.names import paths
from audit.files.place import HERE, Place
from audit.files.survey import Target
from audit.model.command import Command
from audit.shell.copies import Copy
from audit.shell.effects import Effect, Kind, effects_of
from audit.shell.git import GitCall


def names_its_files(command: Command) -> bool:
    """Whether it changes files that can be told beforehand."""
    if any(effect.kind != "alter" for effect in effects_of(command)):
        return True
    if command.program == "git":
        call = GitCall.of(command)
        return call.name == "apply" or call.may_discard()
    return command.program == "patch"


def targets_of(command: Command, effect: Effect, place: Place = HERE) -> Iterator[Target]:
    """At the place where the command runs."""
    if effect.kind in _TARGETS and not effect.is_elsewhere:
        yield from _TARGETS[effect.kind](command, effect, place)


def destination_of(command: Command, copy: Copy, place: Place = HERE) -> str:
    """Empty if it is unknown or remote."""
    return "" if copy.machine else "".join(list(paths(command, [copy.destination], place))[-1:])


def _written(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    return map(Target, paths(command, [effect.word], place))


def _created(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    return (Target(path) for path in paths(command, [effect.word], place) if not place.exists(path))


def _removed(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    existing = filter(place.lexists, paths(command, [effect.word], place))
    return (Target(path, follow=False, tree=effect.is_tree) for path in existing)


def _moved(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    return (target._replace(path=target.path.rstrip("/")) for target in _removed(command, effect, place))


def _given_a_mode(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    existing = filter(place.exists, paths(command, [effect.word], place))
    return (Target(path, tree=effect.is_tree, tentative=True) for path in existing)


def _edited(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    """A script among the operands names no file."""
    for path in filter(place.isfile, paths(command, [effect.word], place)):
        yield Target(path, follow=False)
        if place.islink(path):  # some programs replace it, and others write through it
            yield Target(path, tentative=True)
        if suffix := effect.suffix:
            folder, name = os.path.split(path)
            backup = suffix.replace("*", name) if "*" in suffix else name + suffix
            yield Target(os.path.join(folder, backup), follow=False)


def _compressed(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    for path in paths(command, [effect.word], place):
        other = path.removesuffix(effect.suffix) if path.endswith(effect.suffix) else path + effect.suffix
        yield Target(path, follow=False, tree=effect.is_tree)
        yield Target(other, follow=False)


def _copied(command: Command, effect: Effect, place: Place) -> Iterator[Target]:
    if effect.copy and (destination := destination_of(command, effect.copy, place)):
        yield from Landing(effect.copy, place, place).targets(command, destination)


class Landing(NamedTuple):
    """Of a copy. What a new folder holds is found after the call."""

    copy: Copy
    source: Place
    place: Place

    def targets(self, command: Command, destination: str) -> Iterator[Target]:
        copy = self.copy
        origins = list(paths(command, copy.sources, self.source))
        is_replaced = copy.replaces or (copy.replaces_link and self.place.islink(destination))
        if is_replaced or not self.place.isdir(destination):
            yield from self._arrivals("".join(origins[:1]), destination)
            return
        for origin in origins:
            name = os.path.relpath(origin, command.cwd) if copy.keeps_parents else copy.name_of(origin)
            yield from self._arrivals(origin, os.path.join(destination, name))

    def _arrivals(self, origin: str, path: str) -> Iterator[Target]:
        copy, source, place = self
        path = path.rstrip("/") or "/"
        if copy.merges and origin and source.isdir(origin) and place.isdir(path) and not source.islink(origin):
            if copy.deletes_rest:
                yield Target(path, tree=True, tentative=True)
            for name in sorted(source.listdir(origin)) if source.may_read(origin) else ():
                yield from self._arrivals(os.path.join(origin, name), os.path.join(path, name))
            return
        yield Target(path, follow=False)
        if copy.follows_link and place.islink(path):
            yield Target(path)
        if copy.backup_suffix:
            yield Target(path + copy.backup_suffix, follow=False)


_TARGETS: dict[Kind, Callable[[Command, Effect, Place], Iterator[Target]]] = {
    "write": _written,
    "edit": _edited,
    "create": _created,
    "remove": _removed,
    "move": _moved,
    "copy": _copied,
    "compress": _compressed,
    "mode": _given_a_mode,
}
