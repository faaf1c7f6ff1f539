"""The values that were once recognised as secret, kept so that they can be found again but not read.

The file is a cache: a key, then one record for each spelling of each value. A record has four bytes of the spelling
to search for, their place in it, its length, and its digest under the key. All processes append to the one file.
"""

import os
import struct
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick

from audit.redact.detector import Span
from audit.redact.noise import SHORTEST_WRAPPED, through_colours, through_wraps
from audit.redact.spellings import ANCHOR_BYTES, spellings
from storage.disk import file_lock, open_private, write_atomically

MAX_VALUES = 20_000  # past it, the oldest tenth goes
MAX_AT_ONCE = MAX_VALUES // 2  # so that no single text can push all others out
SHORTEST_VALUE, LONGEST_VALUE = ANCHOR_BYTES, 4096

_KEY_BYTES, _DIGEST_BYTES = 32, 8
_RECORD = struct.Struct(f"<?{ANCHOR_BYTES}sHH{_DIGEST_BYTES}s")  # the flag marks a value's first record
_MAX_RECENT_BYTES = 500 * _RECORD.size
_PATIENCE = 0.5


class KnownValues:
    def __init__(self, path: Path | None = None) -> None:
        """Without a path, nothing outlasts the process."""
        self._path = path
        self._stamp: tuple[int, ...] | None = None
        self._data = os.urandom(_KEY_BYTES)
        self._settled = self._recent = _Finder(self._data, b"")

    def __bool__(self) -> bool:
        return len(self._data) > _KEY_BYTES

    @property
    def edition(self) -> tuple[int, bytes]:
        """It differs once anything was learnt."""
        return len(self._data), self._data[-_DIGEST_BYTES:] if self else b""

    def refresh(self) -> None:
        """Take in what other processes have learnt."""
        if not self._path:
            return
        with suppress(OSError):
            status = os.stat(self._path)
            stamp = status.st_ino, status.st_size, status.st_mtime_ns
            if stamp != self._stamp and status.st_size >= _KEY_BYTES:
                data = self._path.read_bytes()
                torn = (len(data) - _KEY_BYTES) % _RECORD.size
                self._stamp = stamp
                self._adopt(data[: len(data) - torn])

    def spans(self, data: bytes) -> list[Span]:
        if len(self._data) == _KEY_BYTES:
            return []
        if len(data) < SHORTEST_WRAPPED and b"\x1b" not in data:
            return self._unbroken_spans(data)
        return through_colours(partial(through_wraps, self._unbroken_spans), data)

    def _unbroken_spans(self, data: bytes) -> list[Span]:
        return self._settled.spans(data) + self._recent.spans(data)

    def learn(self, values: Iterable[bytes]) -> bool:
        """Whether any of them was new. Where the file cannot be written, this process still knows them."""
        fitting = (value for value in values if SHORTEST_VALUE <= len(value) <= LONGEST_VALUE)
        new = dict.fromkeys(islice((value for value in fitting if not self._has(value)), MAX_AT_ONCE))
        if not new:
            return False
        if self._path:
            with suppress(OSError), file_lock(self._path.with_suffix(".lock"), _PATIENCE):
                self.refresh()
                self._store(self._path, self._with(new))
                return True
        self._adopt(self._with(new))
        return True

    def _has(self, value: bytes) -> bool:
        return self._settled.has(value) or self._recent.has(value)

    def _with(self, values: Iterable[bytes]) -> bytes:
        key = self._data[:_KEY_BYTES]
        added = b"".join(
            _RECORD.pack(not number, text[at : at + ANCHOR_BYTES], at, len(text), _digest(key, text))
            for value in values
            for number, (text, at) in enumerate(spellings(value).items())
        )
        return key + _without_oldest(self._data[_KEY_BYTES:] + added)

    def _store(self, path: Path, data: bytes) -> None:
        is_whole = path.exists() and path.stat().st_size == len(self._data)
        if is_whole and data.startswith(self._data):
            with open(path, "ab", opener=open_private) as file:
                file.write(data[len(self._data) :])
        else:
            write_atomically(path, data)
        self._adopt(data)

    def _adopt(self, data: bytes) -> None:
        """Building a finder takes time for each record, so the latest records get a small one of their own."""
        key, records = data[:_KEY_BYTES], data[_KEY_BYTES:]
        settled = self._settled.records
        if not settled or not records.startswith(settled) or len(records) - len(settled) > _MAX_RECENT_BYTES:
            self._settled = _Finder(key, records)
        self._recent = _Finder(key, records[len(self._settled.records) :])
        self._data = data


class _Finder:
    def __init__(self, key: bytes, records: bytes) -> None:
        self._key, self.records = key, records
        self._digests: set[bytes] = set()
        self._extents: dict[bytes, tuple[tuple[int, int], ...]] = {}  # by anchor: its place, and the length
        for _, anchor, at, length, digest in _RECORD.iter_unpack(records):
            self._digests.add(digest)
            extents = self._extents.get(anchor, ())
            if (at, length) not in extents:
                self._extents[anchor] = (*extents, (at, length))
        self._anchors = BytesAhoCorasick(list(self._extents)) if records else None

    def has(self, text: bytes) -> bool:
        return _digest(self._key, text) in self._digests

    def spans(self, data: bytes) -> list[Span]:
        if not self._anchors:
            return []
        spans = []
        for _, found, end in self._anchors.find_matches_as_indexes(data, overlapping=True):
            for at, length in self._extents[data[found:end]]:
                start = found - at
                if start >= 0 and start + length <= len(data) and self.has(data[start : start + length]):
                    spans.append((start, start + length))
        return spans


def _digest(key: bytes, text: bytes) -> bytes:
    return blake2b(text, key=key, digest_size=_DIGEST_BYTES).digest()


def _without_oldest(records: bytes) -> bytes:
    flags = records[:: _RECORD.size]
    if flags.count(1) <= MAX_VALUES:
        return records
    starts = [number for number, flag in enumerate(flags) if flag]
    return records[starts[-MAX_VALUES * 9 // 10] * _RECORD.size :]
