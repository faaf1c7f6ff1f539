"""Telling how far a long job has come."""

from collections.abc import Callable, Iterator
from functools import partial

Advance = Callable[[int, int], None]  # is told how far the work has come, and how far it goes

_PER_STEP = 1000


def shares(advance: Advance, steps: int) -> Iterator[Advance]:
    """For a job of several steps, each of which counts in its own way."""

    def advance_in(step: int, done: int, total: int) -> None:
        advance(step * _PER_STEP + _PER_STEP * done // max(total, done, 1), steps * _PER_STEP)

    return (partial(advance_in, step) for step in range(steps))
