"""Redaction by key, then by shape, then truncation. What comes out is JSON that SQLite and MySQL accept."""

import json
import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import accumulate
from typing import Any

import orjson
from ahocorasick_rs import BytesAhoCorasick, Implementation

from audit.redact.assignments import Assignments
from audit.redact.commands import COMMANDS
from audit.redact.detector import MASK, Detector, Span, compiled
from audit.redact.formats import FORMATS
from audit.redact.names import Names, Secrecy
from audit.redact.settings import RedactSettings, linear_pattern
from audit.redact.shapes import SHAPES
from audit.redact.tables import Columns
from audit.redact.values import looks_random

MAX_CHARS = 10_000
MAX_DEPTH = 24  # MariaDB accepts 31 levels

_COLOUR = r"(\x1b\[[\d;]{0,40}+[mK])"
_COMMAND_KEYS = {"args", "argv", "arguments", "command", "cmd", "entrypoint"}  # whose lists hold words, not lines


class Redactor:
    def __init__(self, settings: RedactSettings) -> None:
        self._names = Names(settings.keys)
        self._patterns = [linear_pattern(pattern, "patterns") for pattern in settings.patterns]
        detectors: list[Detector] = [*SHAPES, *FORMATS, *COMMANDS, Assignments(self._names), Columns(self._names)]
        anchored = [(anchor.lower().encode(), each) for each in detectors for anchor in each.anchors]
        self._anchors = BytesAhoCorasick([anchor for anchor, _ in anchored], implementation=Implementation.DFA)
        self._detectors = [detector for _, detector in anchored]

    def text(self, text: str) -> str:
        data = _encoded(text)
        return _masked(data, sorted(self.secrets(data)))

    def lines(self, lines: Sequence[str], separators: Sequence[bytes] = (b"\n",)) -> list[str]:
        """As many lines as were given, redacted as one text: a private key's body does not say what it is."""
        encoded = [_encoded(line) for line in lines]
        starts = list(accumulate((len(line) + 1 for line in encoded), initial=0))
        spans: list[list[Span]] = [[] for _ in encoded]
        for start, end in sorted(span for separator in separators for span in self.secrets(separator.join(encoded))):
            for at in range(bisect(starts, start) - 1, bisect(starts, end - 1)):
                within = max(0, start - starts[at]), min(len(encoded[at]), end - starts[at])
                spans[at] += [within] if within[0] < within[1] else []
        return list(map(_masked, encoded, spans))

    def secrets(self, data: bytes) -> Iterator[Span]:
        """Colour codes may stand between a name and its value, or inside a token, so they are looked through."""
        if b"\x1b[" not in data:
            return self._secrets(data)
        pieces = compiled(_COLOUR).split(data)  # text and codes in turn
        ends, skipped = list(accumulate(map(len, pieces[::2]))), list(accumulate(map(len, pieces[1::2]), initial=0))
        spans = self._secrets(b"".join(pieces[::2]))
        return ((a + skipped[bisect(ends, a)], b + skipped[bisect(ends, b - 1)]) for a, b in spans if a < b)

    def _secrets(self, data: bytes) -> Iterator[Span]:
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
        return self._value(value, "", Secrecy.NONE, 0, {})

    def _value(self, value: Any, key: str, secrecy: Secrecy, depth: int, seen: dict[str, str]) -> Any:
        if isinstance(value, str):
            if secrecy and value and (secrecy >= Secrecy.LIKELY or looks_random(_encoded(value))):
                return MASK
            if value not in seen:
                seen[value] = self.text(value)
            return seen[value]
        if not isinstance(value, dict | list):
            return _scalar(value, secrecy)
        if depth >= MAX_DEPTH:
            return self._value(_as_text(value), key, secrecy, depth, seen)
        if isinstance(value, dict):
            return self._object(value, secrecy, depth + 1, seen)
        if not secrecy and len(value) > 1 and all(isinstance(item, str) for item in value):
            return self.lines(value, (b"\n", b" ") if key.lower() in _COMMAND_KEYS else (b"\n",))
        return [self._value(item, key, secrecy, depth + 1, seen) for item in value]

    def _object(self, fields: dict[str, Any], secrecy: Secrecy, depth: int, seen: dict[str, str]) -> dict[str, Any]:
        copy: dict[str, Any] = {}
        for key, item in fields.items():
            name = self._value(key, "", Secrecy.NONE, depth, seen)
            name = f"{name} {len(copy)}" if name in copy else name
            copy[name] = self._value(item, key, max(secrecy, self._names.in_object(key, fields)), depth, seen)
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
    if secrecy >= Secrecy.LIKELY:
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


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # half of a cut emoji
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _masked(data: bytes, spans: list[Span]) -> str:
    kept: list[bytes] = []
    position = 0
    for start, end in spans:
        if start > position or not kept:
            kept.append(data[position:start])
        position = max(position, end)
    return MASK.encode().join([*kept, data[position:]]).decode(errors="replace")
