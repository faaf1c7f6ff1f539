"""A job on all cores, in batches, while this process takes the results in order."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from storage.errors import Failure

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_MAX_PROCESSES = 8  # more than these only wait for the taker


class Results(NamedTuple, Generic[Result]):
    in_order: Iterator[Result]
    is_next_ready: Callable[[float], bool] = lambda _: False  # within so many seconds


@contextmanager
def in_parallel(
    job: Callable[[Batch], Result], batches: Sequence[Batch], kind: type[Result], spare: int = 1
) -> Iterator[Results[Result]]:
    """The processes are forked on entry, and may use no connection that is open then.

    They go on for `spare` more batches while this process is held up.
    """
    if len(batches) <= 1 or _has_threads():
        yield Results(map(job, batches))
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
    from multiprocessing import get_context

    gc.freeze()  # the collector would touch, and so copy, every page that the processes share
    processes = min(os.cpu_count() or 1, len(batches), _MAX_PROCESSES)
    pool = ProcessPoolExecutor(processes, get_context("fork"), _serve_parent, (job,))
    futures = (pool.submit(_packed_result, batch) for batch in batches)
    ahead = deque(islice(futures, processes + spare))

    def in_order() -> Iterator[Result]:
        while ahead:
            ahead.extend(islice(futures, 1))
            yield msgspec.msgpack.decode(ahead.popleft().result(), type=kind)

    try:
        yield Results(in_order(), lambda seconds: bool(wait(list(islice(ahead, 1)), seconds).done))
    except BrokenExecutor:
        raise Failure("a process of this command was killed, perhaps for lack of memory; run it again") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _has_threads() -> bool:
    """A fork would copy the locks that they hold."""
    return threading.active_count() > 1


_job: Callable[[Any], Any]  # of a forked process, which inherits it, so that it need not be pickled


def _packed_result(batch: object) -> bytes:
    """Several times faster than pickling, for both processes."""
    return msgspec.msgpack.encode(_job(batch))


def _serve_parent(job: Callable[[Any], Any]) -> None:
    """Give way to hooks, leave Ctrl-C to the parent, and end with it however it ends."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    global _job
    _job = job
    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
