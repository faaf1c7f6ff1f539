"""Transcripts whose import once took time that grew faster than they did. Work is counted, not timed."""

import sys

import pytest

from storage.projections import remainders
from tests.support.transcripts import usage

USED = usage(1, 2)


REPEATED = {
    "turns": lambda main, _: main.prompt("Go").respond(USED),
    "replies without a prompt": lambda main, _: main.call("Read", {}).respond(USED).prompt("<command-name>"),
    "blocks of one reply": lambda main, _: main.respond(USED, id="same"),
    "open prompts": lambda main, number: main.prompt("Go").use("Read", {}, f"t{number}"),
    "relatives": lambda main, number: main.total(number).lines[-1].update(sessionId=f"relative-{number}"),
    "models": lambda main, number: main.respond(USED, model=f"a{number}").total(5, f"b{number}"),
}


def steps(desk):
    """Those of Python and those of SQLite."""
    counts = [0, 0]

    def in_python(*_):
        counts[0] += 1
        return in_python

    def in_sqlite():
        counts[1] += 1

    desk.journal.reader().db.set_progress_handler(in_sqlite, 100)
    former = sys.gettrace()
    sys.settrace(in_python)
    try:
        desk.read()
    finally:
        sys.settrace(former)
    return counts


@pytest.mark.parametrize("kind", REPEATED)
def test_eight_times_the_lines_take_about_eight_times_the_work(new_desk, monkeypatch, kind):
    monkeypatch.setattr(remainders, "MAX_FAMILY", 5)
    monkeypatch.setattr(remainders, "MAX_MODELS", 5)

    def work(copies):
        desk = new_desk()
        main = desk.transcript()
        for number in range(copies):
            REPEATED[kind](main, number)
        main.lines = main.fork("s1", names_origin=True).lines if kind == "open prompts" else main.lines
        main.save()
        return steps(desk)

    work(1)  # imports the modules
    for small, large in zip(work(50), work(400), strict=True):
        assert large < 11 * small
