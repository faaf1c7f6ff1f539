"""Bringing the search index up to date beside a front end that must go on answering."""

from contextlib import closing, suppress
from pathlib import Path
from threading import Thread

from storage import search_index
from storage.errors import Failure
from storage.reader import Reader

_PATIENCE_SECONDS = 3
_indexers: dict[Path, Thread] = {}


def still_indexing(journal: Path) -> bool:
    """Starts on what is new, and waits a moment for it."""
    if journal not in _indexers or not _indexers[journal].is_alive():
        _indexers[journal] = Thread(target=_index, args=[journal], daemon=True)
        _indexers[journal].start()
        _indexers[journal].join(_PATIENCE_SECONDS)
    return _indexers[journal].is_alive()


def _index(journal: Path) -> None:
    """What goes wrong here, the search itself will meet and report."""
    with suppress(Failure, search_index.Unavailable), closing(Reader.open(journal)) as reader:
        search_index.bring_up_to_date(reader)
