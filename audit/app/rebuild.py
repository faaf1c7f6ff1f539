"""Deriving every table again from the events."""

from contextlib import closing
from typing import NamedTuple

from audit.system.home import Home
from storage.journal import Journal, OnProgress
from storage.reads import calls
from storage.schema import prepare


class Derived(NamedTuple):
    rows: int
    events: int


def rebuild(home: Home, on_progress: OnProgress | None = None) -> Derived:
    with closing(Journal(home.journal)) as journal:
        prepare(journal)
        journal.rebuild(on_progress)
        reader = journal.reader()
        events, _ = reader.head()
        return Derived(calls.count(reader), events)
