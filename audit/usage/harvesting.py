"""Parsing and redacting on all cores, while one process writes."""

import os
import signal
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from audit.config.schema import Config
from audit.redact.redactor import Redactor
from audit.redact.settings import RedactSettings
from audit.usage.pieces import Harvest, Piece, harvest
from storage.errors import Failure
from storage.usage_facts import Scope

_WORTH_PROCESSES_BYTES = 2 << 20
_MAX_PROCESSES = 8  # more than these only wait for the writer
_PIECES_AHEAD = 16


@contextmanager
def harvests(pieces: list[Piece], config: Config, scope: Scope, since_us: int) -> Iterator[Iterator[Harvest]]:
    """In the order of the pieces. The processes are forked on entry, so enter before starting any thread."""
    if sum(piece.end - piece.start for piece in pieces) < _WORTH_PROCESSES_BYTES or scope == "usage":
        yield (harvest(piece, config.redactor, scope, since_us) for piece in pieces)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(min(os.cpu_count() or 1, _MAX_PROCESSES), get_context("fork"), _serve_parent)
    futures = (pool.submit(_harvest, piece, config.redact, scope, since_us) for piece in pieces)
    ahead = deque(future for _, future in zip(range(_PIECES_AHEAD), futures, strict=False))

    def in_order() -> Iterator[Harvest]:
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

    os.nice(3)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


def _harvest(piece: Piece, settings: RedactSettings, scope: Scope, since_us: int) -> Harvest:
    return harvest(piece, _redactor(settings), scope, since_us)


_redactor = cache(Redactor)
