"""The figures of one row of a report."""

import sys
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import ceil
from typing import Self

from storage.projections.rollups import SUMS, duration_of
from storage.reader import Row

_USAGE = [name for name in SUMS["token_usage"] if name != "cache_write_1h_tokens"]
_MOST_UNCOUNTED = 500
_AS_NUMBERS = "utf-16-le" if sys.byteorder == "little" else "utf-16-be"  # a class comes as a character


class UsageFigures:
    def __init__(self) -> None:
        self._sums: dict[str, int] = dict.fromkeys(_USAGE, 0)
        self._cost: float = 0
        self._unpriced_models: set[str] = set()

    def add(self, row: Row) -> None:
        """Takes a row of `sums`, with its `cost_usd`."""
        for name in _USAGE:
            self._sums[name] += row[name]
        if row["cost_usd"] is None:
            self._unpriced_models.add(row["model"])
        elif row["cost_usd"]:
            self._cost += row["cost_usd"]

    def as_row(self) -> Row:
        cost = round(self._cost, 8) if self._cost or not self._unpriced_models else None
        return {**self._sums, "cost_usd": cost, "unpriced_models": sorted(self._unpriced_models)}


class CallFigures:
    def __init__(self) -> None:
        self._sums: dict[str, int] = dict.fromkeys(SUMS["calls"], 0)
        self._max_ms = 0
        self._listed = array("H")  # a few durations are far smaller listed than counted
        self._counted: Counter[int] = Counter()

    def add(self, row: Row) -> None:
        for name in self._sums:
            self._sums[name] += row[name]
        self._max_ms = max(self._max_ms, row["max_ms"] or 0)
        self._listed.frombytes(row["durations"].encode(_AS_NUMBERS))
        if len(self._listed) > _MOST_UNCOUNTED:
            self._count()

    def include(self, other: Self) -> None:
        """What it has counted is not counted again."""
        for name, value in other._sums.items():
            self._sums[name] += value
        self._max_ms = max(self._max_ms, other._max_ms)
        self._counted.update(other._counted)
        self._counted.update(other._listed)

    def as_row(self) -> Row:
        has_run = self._listed or self._counted
        p50, p95, longest = self._percentiles(0.5, 0.95, 1) if has_run else (None, None, None)
        return {**self._sums, "p50_ms": p50, "p95_ms": p95, "max_ms": longest}

    def _count(self) -> None:
        self._counted.update(self._listed)
        del self._listed[:]

    def _percentiles(self, *shares: float) -> Iterator[int]:
        """By nearest rank."""
        classes, ranks = self._ranked()
        for rank in (ceil(round(share * ranks[-1], 6)) for share in shares):
            rounded = duration_of(classes[bisect_left(ranks, rank)])
            yield self._max_ms if rank == ranks[-1] else min(self._max_ms, rounded)

    def _ranked(self) -> tuple[list[int], Sequence[int]]:
        """The classes in order, and the last rank of each."""
        if not self._counted:
            return sorted(self._listed), range(1, len(self._listed) + 1)
        self._count()
        classes = sorted(self._counted)
        return classes, list(accumulate(map(self._counted.__getitem__, classes)))
