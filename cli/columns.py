"""What a table and the other formats share: its columns, and a value as text."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import msgspec

from storage.reader import Row


class Column(NamedTuple):
    """A column of a table for people. The other formats carry the rows as they are."""

    title: str
    text: Callable[[Row], object]
    is_number: bool = False
    style: Callable[[Row], str] = lambda _: ""
    overflow: Literal["keep", "cut", "wrap"] = "keep"  # what gives way where the terminal is too narrow


def plain(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        return as_json(value).decode()
    if isinstance(value, bytes):
        return _text(value)
    return "" if value is None else str(value)


def as_json(value: Any) -> bytes:
    """JSON escapes the C0 controls itself; the C1 controls, which terminals obey too, need help."""
    if isinstance(value, dict) and bytes in map(type, value.values()):
        value = {name: _text(item) if isinstance(item, bytes) else item for name, item in value.items()}
    data = msgspec.json.encode(value)
    if b"\xc2" in data:
        for code in range(0x80, 0xA0):
            data = data.replace(chr(code).encode(), b"\\u%04x" % code)
    return data


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
