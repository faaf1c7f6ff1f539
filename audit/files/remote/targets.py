"""One effect on another machine: what to ask that machine for, and which of its files the effect then reaches."""

import glob
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from msgspec.structs import replace

from audit.files.names import paths
from audit.files.place import HERE, Place
from audit.files.remote.folders import Anchors
from audit.files.remote.machine import OtherMachine, Wish
from audit.files.survey import MAX_LISTED, Target
from audit.files.targets import Landing, destination_of, targets_of
from audit.model.command import SOMETHING, Command, Glob, is_known
from audit.shell.effects import Effect, effects_of
from audit.shell.find import read_find
from audit.shell.hosts import remote_path
from audit.shell.options import arguments_of
from audit.shell.writers import STREAMS
from storage.route import Route

NOT_NAMED = "its words do not name all that it changes"
_TEMPORARY = f"/tmp/tmp.{SOMETHING}"  # what the reader has `mktemp` print
_UNSAVED_KINDS = ("owner", "alter")
_ELSEWHERE_TOO = "-R --relative --files-from --backup-dir"  # rsync then writes where its operands do not tell


class Change(NamedTuple):
    command: Command
    effect: Effect
    host: str
    route: Route
    obstacle: str  # why there is no route
    anchors: Anchors
    find: Command | None  # which finds the files that the effect's word stands for
    is_blurred: bool  # the shell's options change what its globs match
    fallbacks: tuple[str, ...]  # where it runs if a `cd` fails or is skipped
    may_skip_cd: bool

    @property
    def machine(self) -> tuple[str, ...]:
        """As the reader names it."""
        return self.command.place.machine + (self.effect.copy.machine if self.effect.copy else ())

    def is_named(self) -> bool:
        """Whether the words tell which files it changes."""
        command, effect = self.command, self.effect
        if effect.kind in _UNSAVED_KINDS or (command.program == "rsync" and arguments_of(command).has(_ELSEWHERE_TOO)):
            return False
        if isinstance(effect.word, Glob) and (self.is_blurred or re.search(r"\*\*|[!@+?*]\(", effect.word)):
            return False
        if self.find and not {"-L", "-follow"}.isdisjoint(self.find.args):
            return False
        if self.find:
            return all(self._wish(self.find.cwd, start) for start in read_find(self.find).starts)
        is_a_script = effect.kind == "edit" and effect.word == next(iter(_edited_by(command)[:-1]), None)
        sources = effect.copy.sources if effect.copy else []
        return is_a_script or (bool(self._wish(command.cwd, effect.word)) and all(map(self._is_told, sources)))

    def hides_files(self) -> bool:
        """Whether it changes files that its words do not name, other than the line's own temporary ones."""
        effect = self.effect
        if effect.word.startswith(_TEMPORARY):
            return False
        if effect.copy and effect.copy.sources == [_TEMPORARY]:
            effect = effect._replace(copy=effect.copy._replace(sources=[]))
        return not self._replace(effect=effect).is_named()

    def wishes(self) -> Iterator[Wish]:
        return filter(None, () if self.effect.kind in _UNSAVED_KINDS else self._wishes())

    def targets(self, place: OtherMachine) -> Iterator[Target]:
        targets = list(self._targets(place))
        for cwd in self.fallbacks if self.may_stray(place) else ():
            find = self.find and replace(self.find, cwd=cwd)
            strayed = self._replace(command=replace(self.command, cwd=cwd), find=find)
            targets += [each._replace(tentative=True) for each in strayed._targets(place)]
        return (each for each in targets if not each.path.startswith(STREAMS))

    def may_stray(self, place: OtherMachine) -> bool:
        """Whether it may run in another folder than the words say."""
        folders = (self.anchored(each, place) for each in (self.command.cwd, *self.fallbacks))
        return bool(self.fallbacks) and (self.may_skip_cd or not all(map(place.isdir, filter(is_known, folders))))

    def anchored(self, word: str, place: OtherMachine) -> str:
        for stand_in, anchor in self.anchors.items():
            if word.startswith(stand_in) and (folder := place.anchors.get(anchor)):
                text = folder.rstrip("/") + word.removeprefix(stand_in) or "/"
                if isinstance(word, Glob):
                    return Glob(text, glob.escape(folder.rstrip("/")) + word.pattern.removeprefix(stand_in))
                return text
        return word

    def _targets(self, place: OtherMachine) -> Iterator[Target]:
        command, effect = replace(self.command, cwd=self.anchored(self.command.cwd, place)), self.effect
        if self.find:
            find = read_find(self.find)
            at = replace(self.find, cwd=self.anchored(self.find.cwd, place))
            starts = list(paths(at, [self.anchored(each, place) for each in find.starts], place))
            if "-H" in self.find.args:
                starts += [place.realpath(start) for start in starts if place.islink(start)]
            for start in starts:
                for target in _found(start, _only_name(self.find), place):
                    yield target
                    yield from [target._replace(path=target.path + effect.suffix)] if effect.suffix else ()
        elif copy := effect.copy:
            source = HERE if command.is_local else place
            sources = [self.anchored(each, place) for each in copy.sources]
            copy = copy._replace(sources=sources, destination=self.anchored(copy.destination, place), machine=())
            if destination := destination_of(command, copy, place):
                if self._has_distant_sources():
                    yield from _landings_by_name(destination, sources, place)
                else:
                    yield from Landing(copy, source, place).targets(command, destination)
        elif is_known(word := self.anchored(effect.word, place)):
            yield from targets_of(command, effect._replace(word=word), place)

    def _has_distant_sources(self) -> bool:
        """Neither on this machine nor on the destination's."""
        copy = self.effect.copy
        is_between_hosts = self.command.program in ("scp", "rsync") and copy and any(map(remote_path, copy.sources))
        return bool(is_between_hosts or (self.effect.is_elsewhere and not self.command.is_local))

    def _wishes(self) -> Iterator[Wish | None]:
        cwd, effect = self.command.cwd, self.effect
        if self.find:
            yield from (self._wish(self.find.cwd, start, is_tree=True) for start in read_find(self.find).starts)
            return
        yield self._wish(cwd, effect.word, is_tree=effect.is_tree)
        if effect.suffix and not isinstance(effect.word, Glob):
            yield self._wish(cwd, effect.word + effect.suffix)
        for source, landing in effect.copy.landings() if effect.copy else ():
            yield self._wish(cwd, Glob(landing) if isinstance(source, Glob) else landing, is_tree=True)
            yield None if effect.is_elsewhere else self._wish(cwd, source, is_tree=isinstance(source, Glob))

    def _wish(self, cwd: str, word: str, *, is_tree: bool = False) -> Wish | None:
        is_glob = isinstance(word, Glob)
        text = posixpath.join(glob.escape(cwd), word.pattern) if isinstance(word, Glob) else posixpath.join(cwd, word)
        stand_in = next(filter(text.startswith, self.anchors), "")
        text = text.removeprefix(stand_in)
        return Wish(text, self.anchors.get(stand_in, ""), is_glob, is_tree) if word and is_known(text) else None

    def _is_told(self, source: str) -> bool:
        return is_known(source) if self.command.is_local else bool(self._wish(self.command.cwd, source))


def _only_name(find: Command) -> str:
    """A pattern that the name of each file that it finds matches."""
    is_plain = find.args.count("-name") == 1 and {"-o", "-or", "!", "-not", ","}.isdisjoint(find.args)
    name = read_find(find).tests.get("-name", "*")
    return name if is_plain and is_known(name) and not re.search(r"[\\\[]", name) else "*"


def _found(start: str, name: str, place: Place) -> Iterator[Target]:
    """All that `find` may find, without running it."""
    waiting, room = [start], MAX_LISTED
    while waiting:
        path = waiting.pop()
        if fnmatchcase(posixpath.basename(path), name) or (room <= 0 and place.isdir(path)):
            yield Target(path, follow=False, tree=True, tentative=True)
        elif place.isdir(path) and (path == start or not place.islink(path)) and place.may_read(path):
            names = place.listdir(path)
            room -= len(names)
            waiting += [posixpath.join(path, each) for each in names]


def _landings_by_name(destination: str, sources: list[str], place: Place) -> Iterator[Target]:
    if not place.isdir(destination):
        yield Target(destination)
        return
    for source in sources:
        name = posixpath.basename((remote_path(source) or ("", source))[1])
        is_open = glob.has_magic(name) or not is_known(name)
        yield Target(posixpath.join(destination, "" if is_open else name), tree=True, tentative=True)


def _edited_by(command: Command) -> list[str]:
    return [effect.word for effect in effects_of(command) if effect.kind == "edit"]
