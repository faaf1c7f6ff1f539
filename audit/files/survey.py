"""What lies at the paths that a call names, and how much of it can be saved. No file is opened here."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from audit.config.files import MAX_FILES, MAX_MB, MEGABYTE
from audit.files.coverage import Coverage
from audit.files.place import HERE, Place
from audit.files.states import look_again
from storage.disk import room_for_contents
from storage.file_state import Skip, State

MAX_LISTED, _SPARE = 5000, 100  # beyond it, what is skipped is journaled by its folder
MAX_SECONDS, _RENEWAL_SECONDS = 10, 1


class Target(NamedTuple):
    path: str  # absolute
    follow: bool = True  # the write goes through a symlink, and does not replace it
    tree: bool = False  # a folder is meant with all that it holds
    tentative: bool = False


class Clock:
    """The time that one hook may spend on files. While work goes on, it keeps the launcher waiting."""

    def __init__(self, allow_seconds: Callable[[float], None]) -> None:
        self._allow_seconds = allow_seconds
        self._renewal = time.monotonic() + _RENEWAL_SECONDS / 10
        self._deadline = time.monotonic() + MAX_SECONDS

    def is_up(self) -> bool:
        if (now := time.monotonic()) > self._renewal:
            self._renewal = now + _RENEWAL_SECONDS
            self._allow_seconds(MAX_SECONDS)
        return now > self._deadline


def lies_in(roots: Collection[str], path: str) -> bool:
    """Whether the path is one of these, or below one."""
    while roots and path not in roots and path != "/":
        path = path.rpartition("/")[0] or "/"
    return path in roots


class Survey:
    def __init__(self, coverage: Coverage, clock: Clock, place: Place = HERE) -> None:
        self.states: dict[str, State] = {}
        self.place = place
        self._coverage, self._clock = coverage, clock
        self._real_folders: dict[str, str] = {}
        self._files = self._bytes = 0
        self._room = MAX_LISTED
        self._walked: set[str] = set()

    def add(self, targets: Iterable[Target]) -> None:
        """Named paths come before what their folders hold, and certain ones before guesses: none is crowded out."""
        trees = []
        for target in targets:
            if (path := self.resolve(target)) and self._has_room_for([path]):
                self.note(path, tentative=target.tentative)
                if target.tree:
                    trees.append(path)
                while not self.place.lexists(path := os.path.dirname(path)):
                    self.note(path)  # the call will have to create this folder
        for path in sorted(trees, key=lambda path: self.states[path].tentative):
            self.walk(path)

    def revisit(self, earlier: Mapping[str, State], *, with_news: bool) -> None:
        """After the call. `with_news` adds what has appeared where the earlier states say that nothing was."""
        for path, state in earlier.items():
            self.note(path)
            if state.kind == "unknown" or (state.kind == "folder" and (state.skipped or not state.whole)):
                self._walked.add(path)
        self._room = len(self.states) + MAX_LISTED
        for path in earlier if with_news else ():
            self.walk(path)

    def resolve(self, target: Target) -> str | None:
        """None for what can be no file's name."""
        try:
            folder, name = os.path.split(target.path)
            path = os.path.join(self._real_folder(folder), name)
            is_indirect = name in ("", ".", "..") or (target.follow and self.place.islink(path))
            if b"\0" in os.fsencode(path):
                return None
            return self.place.realpath(path) if is_indirect else path
        except ValueError:
            return None

    def note(self, path: str, *, tentative: bool = False) -> State:
        if state := self.states.get(path):
            state.tentative &= tentative
            return state
        state = self.states[path] = look_again(path, self._real_folder, self.place)
        state.tentative = tentative
        if (name := self._coverage.redacted(state.path)) != state.path:  # facts are never erased
            state = self.states[path] = State(name, "unknown", skipped="name", place=state.place)
        if state.kind in ("file", "folder", "link"):
            state.skipped = self._coverage.refusal(path, is_folder=state.kind == "folder")
        if state.kind == "file" and not state.skipped:
            state.skipped = self._admit(path, state.size or 0)
        return state

    def walk(self, root: str) -> None:
        """Note all that lies below a noted path, if that is a folder."""
        waiting, tentative = [root], self.states[root].tentative
        while waiting and self._has_room_for(waiting):
            path = waiting.pop()
            state = self.note(path, tentative=tentative)
            if state.kind == "folder" and not state.skipped and path not in self._walked:
                self._walked.add(path)
                state.whole = True
                try:
                    waiting += [os.path.join(path, name) for name in sorted(self.place.listdir(path), reverse=True)]
                except OSError:
                    state.skipped = "unreadable"

    def _real_folder(self, folder: str) -> str:
        if folder not in self._real_folders:
            self._real_folders[folder] = self.place.realpath(folder)
        return self._real_folders[folder]

    @cached_property
    def _disk_room(self) -> float:
        return room_for_contents(self._coverage.own_folder)

    def _has_room_for(self, waiting: list[str]) -> bool:
        """If there is none for the last of these paths, the folders of all of them are marked as skipped."""
        if waiting[-1] in self.states or (len(self.states) < self._room and not self._clock.is_up()):
            return True
        for folder in set(map(os.path.dirname, waiting)):
            while folder not in self.states and len(self.states) > self._room + _SPARE and folder != "/":
                folder = os.path.dirname(folder)
            state = self.note(folder)
            state.skipped = state.skipped or ("time" if self._clock.is_up() else "count")
        return False

    def _admit(self, path: str, size: int) -> Skip | None:
        if size >= self._coverage.max_bytes:
            return "large"
        if not self.place.may_read(path):
            return "unreadable"
        if self._files >= MAX_FILES:
            return "count"
        if self._bytes + size > MAX_MB * MEGABYTE:
            return "bytes"
        if self._bytes + size > self._disk_room:
            return "disk"
        self._files += 1
        self._bytes += size
        return None
