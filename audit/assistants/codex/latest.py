"""What a hook is not told, and the end of the running session's file knows."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import msgspec

from audit.assistants.codex.items import Item
from audit.assistants.hook_payloads import fields_of
from audit.assistants.lines import first_line, text_in
from audit.model.payloads import parse_payload, text_of
from audit.model.record import Payload

_NEAR_BYTES, _FAR_BYTES = 1 << 17, 1 << 24


class Latest:
    def __init__(self, path: str | None) -> None:
        self._path = path if path and os.path.isfile(path) else None
        self._ends: dict[int, bytes] = {}

    @property
    def exists(self) -> bool:
        return self._path is not None

    def session_folder(self) -> str | None:
        turn = next(self._payloads('"type":"turn_context"', _NEAR_BYTES), {})
        return text_of(turn, "cwd") or (self._path and _first_folder(self._path))

    def workdir(self, id: str) -> str | None:
        for payload in self._payloads(f'"call_id":"{id}"', _NEAR_BYTES):
            with suppress(ValueError):
                return text_of(parse_payload(str(payload.get("arguments")).encode(errors="replace")), "workdir")
        return None

    def item(self, id: str, *, far: bool) -> Item | None:
        """`far` is for one that must be there: it holds the whole output, and other calls may have ended since."""
        for size in (_NEAR_BYTES, _FAR_BYTES) if far else (_NEAR_BYTES,):
            for payload in self._payloads(f'"id":"{id}"', size):
                if payload.get("type") == "item_completed" and fields_of(payload.get("item")).get("id") == id:
                    with suppress(msgspec.ValidationError):
                        return msgspec.convert(payload["item"], Item)
        return None

    def output(self, id: str, *, far: bool) -> str | None:
        payloads = self._payloads(f'"call_id":"{id}"', _FAR_BYTES if far else _NEAR_BYTES)
        return next((text_in(payload["output"]) for payload in payloads if "output" in payload), None)

    def _payloads(self, trace: str, size: int) -> Iterator[Payload]:
        """Of the lines that hold the trace, the latest first."""
        data = self._end(size)
        end = len(data)
        while (at := data.rfind(trace.encode(errors="replace"), 0, end)) >= 0:
            end = data.rfind(b"\n", 0, at) + 1
            with suppress(ValueError):
                yield fields_of(parse_payload(data[end : data.index(b"\n", at)]).get("payload"))

    def _end(self, size: int) -> bytes:
        if self._path and size not in self._ends:
            with suppress(OSError), open(self._path, "rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - size))
                self._ends[size] = file.read()
        return self._ends.get(size, b"")


@lru_cache(maxsize=64)
def _first_folder(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return text_of(fields_of(first_line(file).get("payload")), "cwd")
    return None
