"""Progress bars, which show on a terminal only."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 1


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function that takes what is done and the total."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)


@contextmanager
def spinner(description: str) -> Iterator[None]:
    """For work of unknown length that prints nothing. It appears only where that takes a while."""
    if not sys.stderr.isatty():
        yield
        return
    from threading import Event, Thread

    def spin() -> None:
        if not is_done.wait(_QUIET_SECONDS):
            from rich.console import Console
            from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

            columns = SpinnerColumn(), description, TimeElapsedColumn()
            with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as line:
                line.add_task(description)
                is_done.wait()

    is_done, thread = Event(), Thread(target=spin)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


class LateBar:
    """For a job that is mostly over at once. It appears with a report that leaves work, and goes with the last."""

    def __init__(self, description: str) -> None:
        self._description, self._stack = description, ExitStack()
        self._advance: Callable[[int, int | None], None] | None = None

    def __call__(self, done: int, total: int) -> None:
        if done < total:
            self._advance = self._advance or self._stack.enter_context(progress_bar(self._description))
            self._advance(done, total)
        else:
            self._stack.close()
            self._advance = None


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    def tracked() -> Iterator[T]:
        with progress_bar(description) as advance:
            for done, item in enumerate(items):
                advance(done, len(items) if isinstance(items, Sized) else total)
                yield item

    return tracked() if sys.stderr.isatty() else items
