"""Redaction by key, by shape and by known value. What comes out is JSON that SQLite and MySQL accept."""

import json
import math
import os
from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any, TypeVar

from audit.model.patterns import linear_pattern
from audit.redact.anchors import Anchors
from audit.redact.assignments import Assignments
from audit.redact.commands import COMMANDS
from audit.redact.detector import MASK, Detector, Guess, Span, encoded, masked
from audit.redact.formats import FORMATS
from audit.redact.known import KnownValues
from audit.redact.learning import worth_learning
from audit.redact.names import Names, Secrecy
from audit.redact.noise import through_colours
from audit.redact.phrases import with_escaped_blanks
from audit.redact.shapes import SHAPES
from audit.redact.tables import Columns
from audit.redact.values import looks_random
from storage.recent import Recent

T = TypeVar("T")

MAX_DEPTH = 24  # MariaDB accepts 31 levels

_COLLECTIONS = (dict, list)
_COMMAND_KEYS = {"args", "argv", "arguments", "command", "cmd", "entrypoint"}  # whose lists hold words, not lines
_BYTES_AT_ONCE, _LONGEST_ANCHOR = 1 << 16, 256
_SHORT_BYTES, _MAX_PLAIN_KEYS = 500, 1000


class Redactor:
    def __init__(
        self, keys: Sequence[str] = (), patterns: Sequence[str] = (), known: KnownValues | None = None
    ) -> None:
        """`keys` and `patterns` are the user's own."""
        self.names = Names(keys)
        self.known = KnownValues() if known is None else known
        self.name = lru_cache(maxsize=256)(self._name)  # for a tool or a folder, which no known value may hide
        self._in_short_text = lru_cache(maxsize=1024)(self._detected)  # payloads repeat their keys and ids
        self._in_long_text = Recent(self._detected, kept=4)
        self.plain_keys = lru_cache(maxsize=1)(lambda _edition: set[str]())  # until another value is known
        self._patterns = list(map(linear_pattern, patterns))
        detectors: list[Detector] = [*SHAPES, *FORMATS, *COMMANDS, Assignments(self.names), Columns(self.names)]
        by_anchor: defaultdict[bytes, list[Detector]] = defaultdict(list)
        for detector in detectors:
            for anchor in detector.anchors:
                by_anchor[anchor.lower().encode()].append(detector)
        self.anchors = Anchors(list(by_anchor))
        self._detectors = list(by_anchor.values())

    def text(self, text: str) -> str:
        return self._learning(lambda walk: walk.text(text))

    def lines(self, lines: Sequence[str]) -> list[str]:
        """As many lines as were given, redacted as one text: a private key's body does not say what it is."""
        return self._learning(lambda walk: walk.lines(lines, "\n"))

    def value(self, value: Any) -> Any:
        """A redacted copy of parsed JSON, not yet truncated."""
        return self.values([value])[0]

    def values(self, values: Sequence[Any]) -> list[Any]:
        """A secret that one of them gives away is masked in all."""
        return self._learning(lambda walk: [walk.value(value, "", Secrecy.NONE, 0) for value in values])

    def learn(self, secrets: Iterable[bytes]) -> bool:
        """Those that look like no ordinary word are masked from now on. Returns whether any was new."""
        return self.known.learn(worth_learning(secrets))

    def path(self, path: str, project: str) -> str:
        """A password may well be the project's name too. Masked there, it would hide the way to every file."""
        data = encoded(path)
        start = len(encoded(project)) if f"{path}/".startswith(os.path.join(project, "")) else 0
        return masked(data, [*self.detected(data), *(span for span in self.recognised(data) if span[1] > start)])

    def _name(self, name: str) -> str:
        data = encoded(name)
        return masked(data, self.detected(data))

    def found_in(self, data: bytes) -> list[bytes]:
        return [data[start:end] for start, end in self.detected(data)]

    def secrets(self, data: bytes) -> list[Span]:
        return [*self.detected(data), *self.recognised(data)]

    def detected(self, data: bytes) -> list[Span]:
        """The secrets that their name, shape or place gives away."""
        return self._in_short_text(data) if len(data) < _SHORT_BYTES else self._in_long_text(data)

    def recognised(self, data: bytes) -> list[Span]:
        """The known values."""
        return self.known.spans(data)

    def _detected(self, data: bytes) -> list[Span]:
        return through_colours(self._detect, data)

    def _learning(self, redact: Callable[["_Walk"], T]) -> T:
        walk = _Walk(self)
        redacted = redact(walk)
        if walk.found and self.learn(walk.found):
            walk.start_over()
            return redact(walk)
        return redacted

    def _detect(self, data: bytes) -> Iterator[Span]:
        return chain(with_escaped_blanks(data, self._by_detectors(data)), self._by_patterns(data))

    def _by_detectors(self, data: bytes) -> Iterator[Span]:
        """One pass finds the anchors of all detectors; only there does a detector look closer."""
        examined: dict[Detector, int] = {}
        for offset in range(0, len(data), _BYTES_AT_ONCE):  # a list of all anchors would keep the collector busy
            stretch = data[offset : offset + _BYTES_AT_ONCE + _LONGEST_ANCHOR]
            for index, start, _ in self.anchors.found_in(stretch):
                at = offset + start
                for detector in self._detectors[index] if start < _BYTES_AT_ONCE else ():
                    if at >= examined.get(detector, 0):
                        spans, examined[detector] = detector.examine(data, at)
                        if spans:
                            yield from spans

    def _by_patterns(self, data: bytes) -> Iterator[Span]:
        for pattern in self._patterns:
            for match in pattern.finditer(data):
                start, end = match.span(1 if pattern.groups and match.start(1) >= 0 else 0)
                if end > start:
                    yield start, end


class _Walk:
    """A pass over some values. It masks, and notes the secrets that it finds."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._seen: dict[str, str] = {}
        self._detected: dict[str, list[Span]] = {}
        self._plain_keys = redactor.plain_keys(redactor.known.edition)
        self.found: list[bytes] = []

    def start_over(self) -> None:
        """With more values known. What the detectors found still holds."""
        self._seen.clear()
        self._plain_keys = self._redactor.plain_keys(self._redactor.known.edition)

    def text(self, text: str) -> str:
        if _BYTES_AT_ONCE < len(text) <= Recent.MAX_LENGTH:
            return self._long_text(text)
        if text not in self._seen:
            try:
                data = text.encode()
            except UnicodeEncodeError:
                return self.text(encoded(text).decode())
            spans = self._spans(text, data)
            self._seen[text] = masked(data, spans) if spans else text
        return self._seen[text]

    def _command_line(self, line: str) -> str:
        data = encoded(line)
        detected = self._redactor.detected(data) if "=" in line else []
        certain = _certain(detected)
        return self.text(line) if certain == detected else masked(data, self._noted(data, certain))

    def _long_text(self, text: str) -> str:
        """Nothing here hashes it."""
        long = _long(text)
        return long.masked(self._noted(long.data, self._redactor.detected(long.data)))

    def lines(self, lines: Sequence[str], separators: str) -> list[str]:
        """Nothing is kept for each line but where it starts, since there may be a million."""
        starts = array("q", accumulate((len(encoded(line)) + 1 for line in lines), initial=0))
        spans: defaultdict[int, list[Span]] = defaultdict(list)
        for separator in separators:
            whole = separator.join(lines)
            found = self._spans(whole, encoded(whole))
            for start, end in _certain(found) if " " in separators else found:
                for at in range(bisect(starts, start) - 1, bisect(starts, end - 1)):
                    first, last = max(start, starts[at]), min(end, starts[at + 1] - 1)
                    if first < last:
                        spans[at].append((first - starts[at], last - starts[at]))
        return [
            masked(encoded(line), spans.get(at, ())) if at in spans or not line.isascii() else line
            for at, line in enumerate(lines)
        ]

    def value(self, value: Any, key: str, secrecy: Secrecy, depth: int) -> Any:
        if isinstance(value, str):
            return self._command_line(value) if key in _COMMAND_KEYS and not secrecy else self._string(value, secrecy)
        if not isinstance(value, _COLLECTIONS):
            return _scalar(value, secrecy)
        if depth >= MAX_DEPTH:
            return self._string(_as_text(value), secrecy)
        if isinstance(value, dict):
            return self._object(value, secrecy, depth + 1)
        if not secrecy and len(value) > 1 and all(isinstance(item, str) for item in value):
            are_words = key.lower() in _COMMAND_KEYS or any(item.startswith("-") for item in value[:100])
            return self.lines(value, "\n " if are_words else "\n")
        return [self.value(item, key, secrecy, depth + 1) for item in value]

    def _spans(self, text: str, data: bytes) -> list[Span]:
        if (detected := self._detected.get(text)) is None:
            detected = self._detected[text] = self._redactor.detected(data)
        return self._noted(data, detected)

    def _noted(self, data: bytes, detected: list[Span]) -> list[Span]:
        """With the known values."""
        if detected:
            self.found += (data[start:end] for start, end in _certain(detected))
        return detected + self._redactor.known.spans(data)

    def _string(self, text: str, secrecy: Secrecy) -> str:
        if not secrecy or not text or not (secrecy >= Secrecy.LIKELY or looks_random(encoded(text))):
            return self.text(text)
        self.found.append(encoded(text))
        return MASK

    def _key(self, key: str) -> str:
        """A plain one neither is a secret nor announces one."""
        name = self.text(key)
        has_room = len(key) < _SHORT_BYTES and len(self._plain_keys) < _MAX_PLAIN_KEYS
        if name == key and has_room and key not in _COMMAND_KEYS and self._redactor.names.is_never_secret(key):
            self._plain_keys.add(key)
        return name

    def _object(self, fields: dict[str, Any], secrecy: Secrecy, depth: int) -> dict[str, Any]:
        copy: dict[str, Any] = {}
        for key, item in fields.items():
            if key in self._plain_keys and not secrecy and key not in copy:
                copy[key] = self.text(item) if type(item) is str else self.value(item, key, secrecy, depth)
                continue
            name = self._key(key)
            name = f"{name} {len(copy)}" if name in copy else name
            copy[name] = self.value(item, key, max(secrecy, self._redactor.names.in_object(key, fields)), depth)
        return copy


class _LongText:
    """Its bytes, and how it was last masked."""

    def __init__(self, text: str) -> None:
        self.data = encoded(text)
        self._spans: list[Span] | None = None
        self._masked = ""

    def masked(self, spans: list[Span]) -> str:
        if spans != self._spans:
            self._masked, self._spans = masked(self.data, spans), spans
        return self._masked


_long = Recent(_LongText)


def _certain(spans: list[Span]) -> list[Span]:
    return [span for span in spans if type(span) is not Guess]


def _scalar(value: Any, secrecy: Secrecy) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if secrecy >= Secrecy.LIKELY:
        return MASK
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value.bit_length() < 1000 else str(value)  # MySQL's limit is a double's


def _as_text(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "[NESTED TOO DEEPLY]"
