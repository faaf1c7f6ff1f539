"""Reading files into contents, one at a time."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import msgspec

from audit.files.place import HERE, Place
from audit.files.states import look, state_of
from audit.redact.file_names import has_secret_name
from storage.event import Content, NewEvent, file_digest
from storage.file_state import CONTENTS, State

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

BATCH_BYTES, _ATTACHED_BYTES = 2 << 20, 64 << 10
_ATTEMPTS = 3
_MAX_SCREENED_BYTES = 200_000
_MAX_REMEMBERED = 1000
_RUN_OF_TEXT = rb"[\t\n\r -~]{14,}"

Compared = tuple[State | None, State, bytes | None]  # before a call, if it was seen then; and after it, with its bytes

_scanned: dict[tuple["Redactor", str], bool] = {}  # what one edit leaves is what the next one finds


def read(path: str, state: State, max_bytes: int, place: Place = HERE) -> tuple[State, bytes | None]:
    """The complete state, and the bytes if there are any to save."""
    data = None
    if not state.skipped and state.kind in ("file", "link"):
        try:
            if state.kind == "link":
                data = place.readlink(path)
            else:
                state, data = _read_file(path, state, max_bytes, place)
        except FileNotFoundError:
            state = look(path, place)
        except OSError:
            state.skipped = "unreadable"
    if data is not None:
        state.digest, state.size = file_digest(data), len(data)
    if not state.skipped:
        state.mtime_ns = None
        state.inode = state.inode if state.kind == "file" else None
    return state, data


def read_text(path: str, max_bytes: int) -> str:
    """Of a patch or a list of names; empty if it is too large or no regular file."""
    real = os.path.realpath(path)
    return os.fsdecode(read(real, look(real), max_bytes)[1] or b"")


def _read_file(path: str, listed: State, max_bytes: int, place: Place) -> tuple[State, bytes | None]:
    for _ in range(_ATTEMPTS):
        status, data = place.read(path, max_bytes)
        state = state_of(path, status, place)
        state.tentative = listed.tentative
        if state.kind != "file" or status.st_size >= max_bytes:
            state.skipped = "large" if state.kind == "file" else "special"
            return state, None
        if data is not None:
            state.inode = state.inode if status.st_nlink > 1 else None
            return state, data
    state.skipped = "unsteady"
    return state, None


class Saver:
    """Attaches small contents to an event.

    Larger ones go ahead in events of their own: so they do not fill the memory, and where `store` finds no room for
    them and raises `OSError`, the event can still say that they were skipped.
    """

    def __init__(self, event: NewEvent, redactor: "Redactor", store: Callable[[NewEvent], None]) -> None:
        self._event, self._redactor, self._store = event, redactor, store
        self._held: dict[str, Content] = {}
        self._states: list[State] = []  # those of the held contents
        self._bytes = 0
        self._copies: set[str] = set()  # contents that only the way to their file gives away as secret
        self.secret_paths: set[str] = set()
        self.has_failed = False

    def keep(self, state: State, data: bytes | None) -> State:
        if data is not None:
            if self._bytes > BATCH_BYTES:
                self.send_ahead()
            content = Content.of_file(data, state.digest)
            self._held[content.digest] = content
            self._bytes += len(content.data)
            state.digest = content.digest
            if state.kind == "file" and data:
                self._judge_secrecy(state, content.digest, data)
            self._states.append(state)
        return state

    def _judge_secrecy(self, state: State, digest: str, data: bytes) -> None:
        """Its secrets are learnt on the way, since the call that edits it may repeat them."""
        is_named, is_copy = has_secret_name(state.path), state.path in self.secret_paths
        if (is_named or is_copy) and len(data) <= _MAX_SCREENED_BYTES and b"\0" not in data:
            from audit.recording.screens import Screen, screen_for  # with the redactor

            screen = screen_for([state.path]) if is_named else Screen("few")
            self._redactor.learn(screen.secrets_in(data.decode(errors="replace"), self._redactor))
        if is_copy and not is_named:
            self._copies.add(digest)
        else:
            state.secret = is_named or _holds_a_secret(self._redactor, digest, data)

    def finish(self, **stages: Iterable[State]) -> None:
        """Add the states to the event's fact `files`, under the names of their stages."""
        listed = {stage: list(states) for stage, states in stages.items()}
        if self._bytes > _ATTACHED_BYTES:
            self.send_ahead()
        self._event.contents += self._held.values()
        files = self._event.facts.setdefault("files", {})
        held = [{"digest": digest, "secret": True} for digest in sorted(self._copies)]
        for stage, items in (msgspec.to_builtins(listed) | {"held": held}).items():
            if items:
                files.setdefault(stage, []).extend(items)

    def finish_with_changes(self, files: Iterable[Compared]) -> list[str]:
        """After a call, on any machine. Returns the paths that are as they were."""
        created, changed, unchanged = [], [], []
        for before, after, data in files:
            if not before:
                created.append(State(after.path, "absent", place=after.place))
            if before and before.is_unchanged_in(after):
                unchanged.append(after.path)
            else:
                changed.append(self.keep(after, data))
        self.finish(before=created, after=changed)
        return unchanged

    def send_ahead(self) -> None:
        if not self._held:
            return
        carrier = NewEvent(CONTENTS, contents=list(self._held.values()))
        secret = {state.digest for state in self._states if state.secret} | self._copies
        ignored = {state.digest for state in self._states if state.ignored}  # a sync may come before their states do
        held = [{"digest": each, "secret": each in secret, "ignored": each in ignored} for each in self._held]
        carrier.facts["files"] = {"held": held}
        try:
            self._store(carrier)
        except OSError:
            self.has_failed = True
            self._copies -= self._held.keys()
            for state in self._states:
                listed = state if state.place else look(state.location)
                state.skipped, state.digest, state.secret = "disk", None, False
                state.inode, state.mtime_ns = listed.inode, listed.mtime_ns
        self._held, self._states, self._bytes = {}, [], 0


def _holds_a_secret(redactor: "Redactor", digest: str, data: bytes) -> bool:
    if (redactor, digest) not in _scanned:
        if len(_scanned) >= _MAX_REMEMBERED:
            _scanned.clear()
        _scanned[redactor, digest] = _scan(redactor, data)
    return _scanned[redactor, digest] or bool(redactor.recognised(data))


def _scan(redactor: "Redactor", data: bytes) -> bool:
    """Enough random bytes spell `pw=` by chance, so in a binary file only a run of text counts."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.replace(b"\0", b"")
    found = redactor.found_in(data)
    if found and b"\0" in data:
        found = redactor.found_in(b"\n".join(re.findall(_RUN_OF_TEXT, data)))
    redactor.learn(found)
    return bool(found)
