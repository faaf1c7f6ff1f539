"""Redaction by key, then by shape, then truncation. What comes out is JSON that SQLite and MySQL accept."""

import json
import math
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import orjson
from ahocorasick_rs import BytesAhoCorasick

from audit.redact.assignments import Assignments
from audit.redact.commands import COMMANDS
from audit.redact.detector import MASK, Detector, Span
from audit.redact.names import Names, Secrecy, looks_random
from audit.redact.settings import RedactSettings, linear_pattern
from audit.redact.shapes import SHAPES

MAX_CHARS = 10_000
MAX_DEPTH = 24  # MariaDB accepts 31 levels


class Redactor:
    def __init__(self, settings: RedactSettings) -> None:
        self._names = Names(settings.keys)
        self._patterns = [linear_pattern(pattern, "patterns") for pattern in settings.patterns]
        detectors: list[Detector] = [*SHAPES, *COMMANDS, Assignments(self._names)]
        anchored = [(anchor.lower().encode(), each) for each in detectors for anchor in each.anchors]
        self._anchors = BytesAhoCorasick([anchor for anchor, _ in anchored])
        self._detectors = [detector for _, detector in anchored]

    def text(self, text: str) -> str:
        try:
            data = text.encode()
        except UnicodeEncodeError:
            return self.text(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        spans = sorted(self.secrets(data))
        return _masked(data, spans).decode(errors="replace") if spans else text

    def secrets(self, data: bytes) -> Iterator[Span]:
        """One pass finds the anchors of all detectors; only there does a detector look closer."""
        examined: dict[Detector, int] = {}
        for index, start, _ in self._anchors.find_matches_as_indexes(data.lower(), overlapping=True):
            detector = self._detectors[index]
            if start >= examined.get(detector, 0):
                spans, examined[detector] = detector.examine(data, start)
                yield from spans
        for pattern in self._patterns:
            for match in pattern.finditer(data):
                start, end = match.span(1 if pattern.groups and match.start(1) >= 0 else 0)
                if end > start:
                    yield start, end

    def value(self, value: Any) -> Any:
        """A redacted copy of parsed JSON, not yet truncated."""
        return self._value(value, Secrecy.NONE, 0, {})

    def _value(self, value: Any, secrecy: Secrecy, depth: int, seen: dict[str, str]) -> Any:
        if isinstance(value, str):
            if secrecy and value and (secrecy is Secrecy.ALWAYS or looks_random(value)):
                return MASK
            if value not in seen:
                seen[value] = self.text(value)
            return seen[value]
        if not isinstance(value, dict | list):
            return _scalar(value, secrecy)
        if depth >= MAX_DEPTH:
            return self._value(_as_text(value), secrecy, depth, seen)
        if isinstance(value, list):
            return [self._value(item, secrecy, depth + 1, seen) for item in value]
        copy: dict[str, Any] = {}
        for key, item in value.items():
            name = self.text(key)
            name = f"{name} {len(copy)}" if name in copy else name
            copy[name] = self._value(item, max(secrecy, self._names.in_object(key, value)), depth + 1, seen)
        return copy


def serialize(redacted: Any) -> tuple[bytes, int]:
    """The JSON to store, and its length in characters before truncation."""
    data = orjson.dumps(redacted)
    chars = len(data) if data.isascii() else len(data.decode())
    return (orjson.dumps(_truncated(redacted)) if chars > MAX_CHARS else data), chars


def _truncated(value: Any) -> Any:
    if isinstance(value, str) and len(value) > MAX_CHARS:
        return f"{value[:MAX_CHARS]}... [TRUNCATED-{sha256(value.encode()).hexdigest()[:8]}]"
    if isinstance(value, dict):
        return {_truncated(key): _truncated(item) for key, item in value.items()}
    return [_truncated(item) for item in value] if isinstance(value, list) else value


def _scalar(value: Any, secrecy: Secrecy) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if secrecy is Secrecy.ALWAYS:
        return MASK
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value.bit_length() < 64:
        return value
    return orjson.Fragment(str(value)) if value.bit_length() < 1000 else str(value)  # MySQL's limit is a double's


def _as_text(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "[NESTED TOO DEEPLY]"


def _masked(data: bytes, spans: list[Span]) -> bytes:
    kept: list[bytes] = []
    position = 0
    for start, end in spans:
        if start > position or not kept:
            kept.append(data[position:start])
        position = max(position, end)
    return MASK.encode().join([*kept, data[position:]])
