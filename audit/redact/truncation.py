"""Cutting what is too long to store. It follows redaction, so that no secret is cut in half and missed."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import sha256
from typing import Any

import msgspec

MAX_CHARS = 10_000  # of a string
MAX_COLLECTION_BYTES = 100_000  # of a list or an object

_MARK = "... [TRUNCATED-{}]"
_MARK_CHARS = len(_MARK.format("12345678"))


def serialize(redacted: Any) -> tuple[bytes, int]:
    """The JSON to store, and its length in characters before truncation."""
    data = msgspec.json.encode(redacted)
    chars = len(data) if data.isascii() else len(data.decode())
    return (msgspec.json.encode(_truncated(redacted)) if chars > MAX_CHARS else data), chars


def was_cut(text: str) -> bool:
    return text[-_MARK_CHARS:].startswith(_MARK.partition("{")[0]) and text.endswith("]")


def _truncated(value: Any) -> Any:
    if isinstance(value, str) and len(value) > MAX_CHARS:
        return value[:MAX_CHARS] + _mark_of_text(value)
    if isinstance(value, list):
        items = list(_while_there_is_room(value))
        return items if len(items) == len(value) else [*items, _mark(msgspec.json.encode(value))]
    if isinstance(value, dict):
        pairs = list(_while_there_is_room(map(list, value.items())))
        return dict(pairs if len(pairs) == len(value) else [*pairs, (_mark(msgspec.json.encode(value)), None)])
    return value


def _while_there_is_room(items: Iterable[Any]) -> Iterator[Any]:
    """No item takes more than half of it, so that one long list does not push out the fields beside it."""
    size = 0
    for item in items:
        if size > MAX_COLLECTION_BYTES:
            return
        yield (kept := _truncated(item))
        size += min(len(msgspec.json.encode(kept)) + 1, MAX_COLLECTION_BYTES // 2)


@lru_cache(maxsize=1)
def _mark_of_text(text: str) -> str:
    """A response often repeats its request."""
    return _mark(text.encode())


def _mark(whole: bytes) -> str:
    return _MARK.format(sha256(whole).hexdigest()[:8])
