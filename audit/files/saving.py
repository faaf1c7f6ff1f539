"""Reading files into contents, one at a time."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable
from hashlib import sha256

import msgspec

from audit.files.scope import has_secret_name
from audit.files.survey import look, state_of
from audit.redact.redactor import Redactor
from storage.event import Content, NewEvent
from storage.file_state import CONTENTS, State

_BATCH_BYTES = 2 << 20
_ATTEMPTS = 3
_MAX_REMEMBERED = 1000
_RUN_OF_TEXT = rb"[\t\n\r -~]{14,}"

_scanned: dict[tuple[Redactor, str], bool] = {}  # what one edit leaves is what the next one finds


def read(path: str, state: State, max_bytes: int) -> tuple[State, bytes | None]:
    """The complete state, and the bytes if there are any to save."""
    data = None
    if not state.skipped and state.kind in ("file", "link"):
        try:
            state, data = _read_link(path, state) if state.kind == "link" else _read_file(path, state, max_bytes)
        except FileNotFoundError:
            state = look(path)
        except OSError:
            state.skipped = "unreadable"
    if data is not None:
        state.digest, state.size = sha256(data).hexdigest(), len(data)
    if not state.skipped:
        state.mtime_ns = None
        state.inode = state.inode if state.kind == "file" else None
    return state, data


def _read_link(path: str, state: State) -> tuple[State, bytes]:
    return state, os.readlink(os.fsencode(path))


def _read_file(path: str, listed: State, max_bytes: int) -> tuple[State, bytes | None]:
    """By now the path may be a pipe or a link, and the file may be growing."""
    for _ in range(_ATTEMPTS):
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
            status = os.fstat(file.fileno())
            state = state_of(path, status)
            state.tentative = listed.tentative
            if state.kind != "file" or status.st_size >= max_bytes:
                state.skipped = "large" if state.kind == "file" else "special"
                return state, None
            data = file.read(status.st_size + 1)
            if len(data) == status.st_size and os.fstat(file.fileno()).st_ctime_ns == status.st_ctime_ns:
                state.inode = state.inode if status.st_nlink > 1 else None
                return state, data
    state.skipped = "unsteady"
    return state, None


class Saver:
    """Attaches contents to an event. Where they would fill the memory, they go ahead in events of their own."""

    def __init__(self, event: NewEvent, redactor: Redactor, store: Callable[[NewEvent], None]) -> None:
        self._event, self._redactor, self._store = event, redactor, store
        self._held: dict[str, Content] = {}
        self._secret: set[str] = set()
        self._bytes = 0

    def keep(self, state: State, data: bytes | None) -> State:
        if data is not None:
            if self._bytes > _BATCH_BYTES:
                self._send_ahead()
            content = Content.of_file(data)
            self._held[content.digest] = content
            self._bytes += len(content.data)
            state.digest = content.digest
            state.secret = (
                state.kind == "file"
                and bool(data)
                and (has_secret_name(state.path) or _holds_a_secret(self._redactor, content.digest, data))
            )
            if state.secret:
                self._secret.add(content.digest)
        return state

    def finish(self, **stages: Iterable[State]) -> None:
        """Put the states into the event's fact `files`, under the names of their stages."""
        listed = {stage: msgspec.to_builtins(list(states)) for stage, states in stages.items()}
        self._event.contents += self._held.values()
        self._event.facts.setdefault("files", {}).update({stage: states for stage, states in listed.items() if states})

    def _send_ahead(self) -> None:
        carrier = NewEvent(CONTENTS, contents=list(self._held.values()))
        carrier.facts["files"] = {"held": [{"digest": each, "secret": each in self._secret} for each in self._held]}
        self._store(carrier)
        self._held, self._bytes = {}, 0


def _holds_a_secret(redactor: Redactor, digest: str, data: bytes) -> bool:
    if (redactor, digest) not in _scanned:
        if len(_scanned) >= _MAX_REMEMBERED:
            _scanned.clear()
        _scanned[redactor, digest] = _scan(redactor, data)
    return _scanned[redactor, digest]


def _scan(redactor: Redactor, data: bytes) -> bool:
    """Enough random bytes spell `pw=` by chance, so in a binary file only a run of text counts."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.replace(b"\0", b"")
    if not any(redactor.secrets(data)):
        return False
    return b"\0" not in data or any(redactor.secrets(b"\n".join(re.findall(_RUN_OF_TEXT, data))))
