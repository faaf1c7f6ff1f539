"""Cutting what is too long to store. It follows redaction, so that no secret is cut in half and missed."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from audit.redact.stored import with_strings_changed
from storage.digest import sha256_of
from storage.recent import Recent

MAX_CHARS = 10_000  # of a string
MAX_COLLECTION_BYTES = 100_000  # of a list or an object

_MARK = "... [TRUNCATED-{}]"
_MARK_CHARS = len(_MARK.format("12345678"))
_NEVER_ESCAPED = bytes(range(32, 256)).translate(None, b'"\\')


def serialize(redacted: Any) -> tuple[bytes, int]:
    """The JSON to store, and its length in characters before truncation."""
    omitted = 0

    def kept_of(text: str) -> str:
        nonlocal omitted
        if len(text) <= MAX_CHARS:
            return text
        kept, lost = _cut(text)
        omitted += lost
        return kept

    has_long_texts = _has_long_texts(redacted)
    data = msgspec.json.encode(with_strings_changed(redacted, kept_of, keys=True) if has_long_texts else redacted)
    chars = len(data if data.isascii() else data.decode()) + omitted
    return (msgspec.json.encode(_truncated(redacted)) if len(data) > MAX_COLLECTION_BYTES else data), chars


def was_cut(text: str) -> bool:
    return text.endswith("]") and text[-_MARK_CHARS:].startswith(_MARK.partition("{")[0])


def _has_long_texts(value: Any) -> bool:
    values = [value]
    for each in values:  # which grow meanwhile
        if isinstance(each, str):
            if len(each) > MAX_CHARS:
                return True
        elif isinstance(each, dict):
            values += each
            values += each.values()
        elif isinstance(each, list):
            values += each
    return False


def _truncated(value: Any) -> Any:
    if isinstance(value, str) and len(value) > MAX_CHARS:
        return _cut(value)[0]
    if isinstance(value, list):
        items = list(_while_there_is_room(value))
        return items if len(items) == len(value) else [*items, _mark(msgspec.json.encode(value))]
    if isinstance(value, dict):
        pairs = list(_while_there_is_room(map(list, value.items())))
        return dict(pairs if len(pairs) == len(value) else [*pairs, (_mark(msgspec.json.encode(value)), None)])
    return value


def _while_there_is_room(items: Iterable[Any]) -> Iterator[Any]:
    """No item takes more than half of it, so that one long list does not push out the fields beside it."""
    size, kept = 0, None
    for at, item in enumerate(items):
        if at:
            size += min(len(msgspec.json.encode(kept)) + 1, MAX_COLLECTION_BYTES // 2)
        if size > MAX_COLLECTION_BYTES:
            return
        yield (kept := _truncated(item))


@Recent
def _cut(text: str) -> tuple[str, int]:
    """What is kept of it, and by how many characters its JSON is shorter."""
    whole = text.encode()
    kept = text[:MAX_CHARS] + _mark(whole)
    return kept, _json_chars(text, whole) - _json_chars(kept, kept.encode())


def _json_chars(text: str, data: bytes) -> int:
    escaped = data.translate(None, _NEVER_ESCAPED).decode()
    return len(text) - len(escaped) + len(msgspec.json.encode(escaped))


def _mark(whole: bytes) -> str:
    return _MARK.format(sha256_of(whole)[:8])
