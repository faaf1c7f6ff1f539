"""Cutting a list into batches, for which `itertools` has nothing before Python 3.12."""

from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: list[T], size: int) -> Iterator[list[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
