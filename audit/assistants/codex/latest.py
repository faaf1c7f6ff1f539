"""What a hook is not told, and the end of the running session's file knows."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import msgspec

from audit.assistants.codex.items import Item
from audit.assistants.hook_payloads import fields_of
from audit.assistants.lines import first_line, tail, text_in
from audit.model.payloads import parse_payload, text_of
from audit.model.record import Payload

_NEAR, _FAR = (1 << 14, 1 << 17), (1 << 14, 1 << 17, 1 << 24)  # how many of the last bytes are tried, in turn
_NESTED = "exec-"  # begins the id of a call within a script, which has no line of its own


class Latest:
    def __init__(self, path: str | None) -> None:
        self._path = path if path and os.path.isfile(path) else None
        self._ends: dict[int, bytes] = {}

    @property
    def exists(self) -> bool:
        return self._path is not None

    def session_folder(self, turn: str | None) -> str | None:
        """It stays the same within a turn."""
        if not self._path:
            return None
        return _folder_of_turn(self._path, turn) if turn else _current_folder(self._path, None)

    def last_turn(self) -> Payload:
        return next(self._payloads('"type":"turn_context"', _NEAR), {})

    def workdir(self, id: str) -> str | None:
        if id.startswith(_NESTED):
            return None
        for payload in self._payloads(f'"call_id":"{id}"', _NEAR):
            with suppress(ValueError):
                return text_of(parse_payload(str(payload.get("arguments")).encode(errors="replace")), "workdir")
        return None

    def item(self, id: str, *, far: bool) -> Item | None:
        """`far` is for one that must be there: it holds the whole output, and other calls may have ended since."""
        for payload in self._payloads(f'"id":"{id}"', _FAR if far else _NEAR):
            if payload.get("type") == "item_completed" and fields_of(payload.get("item")).get("id") == id:
                with suppress(msgspec.ValidationError):
                    return msgspec.convert(payload["item"], Item)
        return None

    def output(self, id: str, *, far: bool) -> str | None:
        payloads = self._payloads(f'"call_id":"{id}"', _FAR if far else _NEAR)
        return next((text_in(payload["output"]) for payload in payloads if "output" in payload), None)

    def _payloads(self, trace: str, sizes: tuple[int, ...]) -> Iterator[Payload]:
        """Of the lines that hold the trace, the latest first. A longer end repeats those of a shorter one."""
        for size in sizes:
            data = self._end(size)
            end = len(data)
            while (at := data.rfind(trace.encode(errors="replace"), 0, end)) >= 0:
                end = data.rfind(b"\n", 0, at) + 1
                with suppress(ValueError):
                    yield fields_of(parse_payload(data[end : data.index(b"\n", at)]).get("payload"))
            if len(data) < size:
                return

    def _end(self, size: int) -> bytes:
        if self._path and size not in self._ends:
            self._ends[size] = tail(self._path, size)
        return self._ends.get(size, b"")


def _current_folder(path: str, _turn: str | None) -> str | None:
    return text_of(Latest(path).last_turn(), "cwd") or _first_folder(path)


_folder_of_turn = lru_cache(maxsize=64)(_current_folder)


@lru_cache(maxsize=64)
def _first_folder(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return text_of(fields_of(first_line(file).get("payload")), "cwd")
    return None
