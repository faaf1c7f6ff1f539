"""Deriving every table again from the events."""

from contextlib import closing, suppress
from typing import NamedTuple

from audit.system.home import Home
from storage.errors import FoldError
from storage.journal import Journal, OnProgress
from storage.reads import calls
from storage.schema import bring_up_to_date


class Derived(NamedTuple):
    rows: int
    events: int


def rebuild(home: Home, on_progress: OnProgress | None = None) -> Derived:
    with closing(Journal(home.journal)) as journal:
        with suppress(FoldError):  # damaged tables are a reason to be here
            bring_up_to_date(journal, on_progress)
        journal.rebuild(on_progress)
        reader = journal.reader()
        events, _ = reader.head()
        return Derived(calls.count(reader), events)
