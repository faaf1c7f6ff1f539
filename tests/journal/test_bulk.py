"""Appending and folding many events at once."""

import os
import threading
from contextlib import closing

import pytest

from storage import fold
from storage import journal as writing
from storage.errors import FoldError
from storage.event import NewEvent
from storage.journal import Journal
from storage.reader import Reader
from storage.verify import verify


def call(id, **more):
    return NewEvent("Call", {"session": "s1", "calls": [{"stage": "request", "status": "pending", "id": id}], **more})


def test_a_fault_in_the_fold_keeps_the_rows_before_it_and_none_of_its_own(recording):
    with recording() as recorder:
        with pytest.raises(FoldError, match="event 4 "):
            recorder.writer.append_all([call("a"), call("b"), call("c", verdicts=[{}]), call("d")])
        reader = recorder.writer.reader()
        assert [row["tool_use_id"] for row in recorder.rows()] == ["a", "b"]
        assert (reader.value("SELECT seq FROM fold"), reader.head()[0], verify(reader)) == (3, 5, None)


def test_a_fold_past_its_deadline_goes_on_where_it_stopped(recording):
    with recording() as recorder:
        with recorder.writer.transaction() as reader:
            writing.insert_new(reader, list(map(call, "abcde")))
            fold.advance(reader, deadline=0, at_least=2)
        assert len(recorder.rows()) == 2
        recorder.writer.catch_up()
        assert [row["tool_use_id"] for row in recorder.rows()] == list("abcde")


def test_slices_are_short_once_a_hook_has_come_between_two(recording, monkeypatch):
    def groups():
        for _ in range(3):
            with closing(Reader.open(recorder.journal)) as reader:
                committed.append(reader.head()[0])
            yield [NewEvent("Filler")]

    monkeypatch.setattr(writing, "IDLE_SLICE_SECONDS", 3600)
    monkeypatch.setattr(writing, "BUSY_SLICE_SECONDS", 0)
    with recording() as recorder:
        committed = []
        recorder.writer.append_groups(groups())
        recorder.writer.append(call("hook", moment="before"))
        recorder.writer.append_groups(groups())
    assert committed == [1, 1, 1, 5, 6, 7]


def test_slices_are_shortest_once_a_hook_has_had_to_wait(recording, monkeypatch):
    def groups():
        for number in range(5):
            with closing(Reader.open(recorder.journal)) as reader:
                committed.append(reader.head()[0])
            if number == 1:
                os.utime(recorder.journal.with_name("journal.lock"), (1, 1))
            yield [NewEvent("Filler")]

    monkeypatch.setattr(writing, "IDLE_SLICE_SECONDS", 3600)
    monkeypatch.setattr(writing, "BUSY_SLICE_SECONDS", 3600)
    monkeypatch.setattr(writing, "CONTESTED_SLICE_SECONDS", 0)
    with recording() as recorder:
        committed = []
        recorder.writer.append(NewEvent("Filler"))
        recorder.writer.append_groups(groups())
    assert committed == [2, 2, 4, 5, 6]


def test_a_bulk_append_gives_way_to_whoever_waits(recording, monkeypatch):
    monkeypatch.setattr(writing, "IDLE_SLICE_SECONDS", 3600)
    with recording() as recorder:

        def hook():
            with closing(Journal(recorder.journal)) as journal:
                journal.append(call("hook"))

        def groups():
            waiting.start()
            while waiting.is_alive():
                yield [NewEvent("Filler")]

        waiting = threading.Thread(target=hook)
        recorder.writer.append_groups(groups())
        assert [row["tool_use_id"] for row in recorder.rows()] == ["hook"]
