"""Reading JSON that a client wrote."""

import json
import re
from collections.abc import Mapping
from typing import Any, BinaryIO

import msgspec

_MAX_PARSED_DEPTH = 100
_STRING_OR_BRACKET = r'"(?>[^"\\]++|\\.)*+"?|[\[\]{}]'


def parse_payload(data: bytes) -> dict[str, Any]:
    """Raises `ValueError`."""
    try:
        payload = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        payload = _parsed_leniently(data.decode("utf-8-sig", errors="replace"))
    if not isinstance(payload, dict):
        raise ValueError("it is JSON, but no object")
    return payload


def text_of(fields: Mapping[str, Any], name: str) -> str | None:
    value = fields.get(name)
    return value if isinstance(value, str) and value else None


def skip_line(file: BinaryIO) -> bool:
    """Move past the next line end. False where there is none."""
    return any(piece.endswith(b"\n") for piece in iter(lambda: file.readline(1 << 20), b""))


def _parsed_leniently(text: str) -> Any:
    """Slower, but it keeps the half of an emoji that a cut leaves."""
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        return json.loads(_with_deep_values_as_strings(text), strict=False)


def _with_deep_values_as_strings(text: str) -> str:
    pieces, depth, position = [], 0, 0
    for token in re.finditer(_STRING_OR_BRACKET, text):
        if token[0] in "[{":
            depth += 1
            if depth == _MAX_PARSED_DEPTH:
                pieces.append(text[position : token.start()])
                position = token.start()
        elif token[0] in "]}":
            if depth == _MAX_PARSED_DEPTH:
                pieces.append(json.dumps(text[position : token.end()]))
                position = token.end()
            depth -= 1
    if depth:
        raise ValueError("its brackets do not close")
    return "".join(pieces) + text[position:]
