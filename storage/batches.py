"""Cutting items into batches, for which `itertools` has nothing before Python 3.12."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """No item is taken before its batch is asked for."""
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some
