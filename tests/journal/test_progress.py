"""Long jobs say how far they are."""

from contextlib import closing

from audit.app.rebuild import rebuild
from storage import fold
from storage import journal as journal_module
from storage.event import NewEvent
from storage.journal import Journal


def test_a_rebuild_reports_its_way_to_the_last_event(machine, monkeypatch):
    monkeypatch.setattr(journal_module, "IDLE_SLICE_SECONDS", 0)
    reports = []
    with closing(Journal(machine.journal)) as journal:
        journal.append_all(NewEvent("Notification") for _ in range(5))
        journal.rebuild(lambda done, total: reports.append((done, total)))
        last, _ = journal.reader().head()
    assert reports == [(done, last) for done in range(1, last + 1)]


def test_a_rebuild_of_outdated_tables_derives_them_once(machine, monkeypatch):
    monkeypatch.setattr(journal_module, "IDLE_SLICE_SECONDS", 0)
    with closing(Journal(machine.journal)) as journal, journal.transaction() as reader:
        fold.outdate(reader)
    reports = []
    _, events = rebuild(machine.home, lambda done, _: reports.append(done))
    assert reports == list(range(1, events + 1))
