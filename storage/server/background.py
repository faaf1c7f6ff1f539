"""Work beside the caller's. It may be given up on: a name lookup has no timeout, and an ALTER no known length."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def started(work: Callable[[], _Result], after: Future[Any] | None = None) -> Future[_Result]:
    """Unlike an executor's, this thread does not keep the program from ending. It shares the failure of `after`."""
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            if after:
                after.result()
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome


def finished(result: _Result) -> Future[_Result]:
    outcome: Future[_Result] = Future()
    outcome.set_result(result)
    return outcome
