"""Transcripts with one JSON object to a line, and the folders that hold them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
from msgspec import Meta

from audit.model.payloads import parse_payload
from storage.clock import microseconds

MAX_LINE_BYTES = 128 << 20

Count = Annotated[int, Meta(ge=0, lt=10**12)] | None
Id = Annotated[str, Meta(max_length=255)] | None

# Parsed and redacted, a string takes up to 14 times its size, and only its start is stored.
LONG_LINE_BYTES, READ_OF_A_STRING = 8 << 20, 1 << 18
_STRING, _WHOLE_ESCAPES = rb'"(?>[^"\\]++|\\.)*+("?)', rb'"(?>[^\\]++|\\u....|\\[^u])*+'
_YEARS = range(1971, 9000)
_HEAD_BYTES = 512


def transcripts_below(folder: Path, endings: tuple[str, ...] = (".jsonl",)) -> Iterator[str]:
    seen = set()
    for parent, folders, names in os.walk(os.path.realpath(folder), followlinks=True):
        real = os.path.realpath(parent) if os.path.islink(parent) else parent
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        yield from (f"{real}/{name}" for name in names if name.endswith(endings))


def begins_with(path: str, pattern: bytes) -> bool:
    """Whether it is found at the start of the first line."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return re.search(pattern, file.readline(_HEAD_BYTES)) is not None
    return False


def first_line(file: BinaryIO) -> dict[str, Any]:
    """Empty where it cannot be read."""
    file.seek(0)
    with suppress(ValueError, RecursionError):
        return decoded(file.readline(LONG_LINE_BYTES))
    return {}


def tail(path: str, size: int) -> bytes:
    """The last bytes of a file; none where it cannot be read."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.readall()
    return b""


def decoded(data: bytes) -> dict[str, Any]:
    """Raises `ValueError` or `RecursionError`."""
    try:
        return msgspec.json.decode(data, type=dict[str, Any])
    except (ValueError, RecursionError):  # perhaps only half an emoji
        fields: dict[str, Any] = whole(parse_payload(data))
        return fields


def text_in(content: Any) -> str:
    """Of a text, or of a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def shortened(data: bytes) -> bytes:
    if len(data) <= LONG_LINE_BYTES:
        return data
    pieces: list[bytes] = []
    position = 0
    for string in re.finditer(_STRING, data):
        start, end = string.span()
        is_long = end - start > READ_OF_A_STRING
        if is_long and (kept := re.match(_WHOLE_ESCAPES, data[start : start + READ_OF_A_STRING])):
            pieces += data[position:start], kept[0], string[1]
            position = end
    return b"".join([*pieces, data[position:]])


def whole(value: Any) -> Any:
    """Without the halves of characters that a cut leaves, which could be stored nowhere."""
    if isinstance(value, dict):
        return {whole(key): whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [whole(item) for item in value]
    return re.sub("[\ud800-\udfff]", "\ufffd", value) if isinstance(value, str) else value


def time_in(text: str) -> int:
    moment = datetime.fromisoformat(text)
    if moment.year not in _YEARS:
        raise ValueError(text)
    return microseconds(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
