"""Work of unknown length shows on a terminal once it takes a while."""

import io

import pytest

from cli import progress
from tests.support.waiting import eventually


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    return Terminal()


def test_quick_work_shows_nothing(terminal, monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 3600)
    with progress.spinner("Reading"):
        pass
    assert terminal.getvalue() == ""


def test_slow_work_shows_its_name_and_leaves_stdout_alone(terminal, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    with progress.spinner("Reading"):
        eventually(lambda: "Reading" in terminal.getvalue())
        print("data")
    assert ("Reading" in terminal.getvalue(), capsys.readouterr().out) == (True, "data\n")
