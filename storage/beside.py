"""Work for a second core: a forked process that is fed items, and gives one result."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

from storage.errors import Failure

_Result = TypeVar("_Result")


class Helper(Generic[_Result]):
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def feed(self, item: object) -> None:
        """If the work has failed, `result` says why."""
        with suppress(ConnectionError):
            self._pipe.send(item)

    def result(self) -> _Result:
        self.feed(None)
        try:
            outcome: _Result | Exception = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise Failure("a second process was killed, perhaps for lack of memory; try again") from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


@contextmanager
def beside(work: Callable[[Iterator[Any]], _Result]) -> Iterator[Helper[_Result]]:
    """`work` must use no connection of its parent."""
    context = get_context("fork")
    ours, theirs = context.Pipe()

    def serve() -> None:
        ours.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        with suppress(ConnectionError):
            theirs.send(_outcome(work, iter(theirs.recv, None)))

    process = context.Process(target=serve)
    process.start()
    theirs.close()
    try:
        yield Helper(ours)
    finally:
        process.kill()
        process.join()
        ours.close()


def _outcome(work: Callable[[Iterator[Any]], object], items: Iterator[Any]) -> object:
    try:
        return work(items)
    except Failure as failure:
        return Failure(str(failure))  # its subclasses cannot be unpickled
    except Exception as error:
        return error
