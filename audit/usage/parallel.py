"""Parsing and redacting on all cores, while one process writes."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate, groupby, islice

from audit.model.record import Piece
from audit.usage.imported import Harvest
from storage.errors import Failure

_MAX_PROCESSES = 8  # more than these only wait for the writer
_BATCH_BYTES = 8 << 20  # most files are too small to be worth a message between processes, or a commit


def batches(pieces: list[Piece]) -> list[list[Piece]]:
    ends = accumulate(piece.end - piece.start for piece in pieces)
    by_end = groupby(zip(pieces, ends, strict=True), lambda pair: pair[1] // _BATCH_BYTES)
    return [[piece for piece, _ in batch] for _, batch in by_end]


@contextmanager
def harvests(
    job: Callable[[list[Piece]], list[Harvest]], batches: list[list[Piece]]
) -> Iterator[Iterator[list[Harvest]]]:
    """In the order of the batches. The processes are forked on entry, so enter before starting any thread."""
    if len(batches) == 1:
        yield map(job, batches)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    processes = min(os.cpu_count() or 1, len(batches), _MAX_PROCESSES)
    pool = ProcessPoolExecutor(processes, get_context("fork"), _serve_parent)
    futures = (pool.submit(job, batch) for batch in batches)
    ahead = deque(islice(futures, processes + 1))

    def in_order() -> Iterator[list[Harvest]]:
        for future in futures:
            ahead.append(future)
            yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    try:
        yield in_order()
    except BrokenExecutor:
        raise Failure("a process of the import was killed, perhaps for lack of memory; run it again to go on") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    """Give way to hooks, leave Ctrl-C to the parent, and end with it however it ends."""
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
