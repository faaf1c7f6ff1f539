import json
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from audit.home import Home
from audit.hook.pipeline import handle
from audit.hook.request import Request
from storage import schema
from storage.journal import Journal


class Recorder:
    """The hook's pipeline in this process, with a clock that the test sets."""

    def __init__(self, folder):
        self.home = Home(folder, folder)
        self.journal, self._count = Journal(self.home.journal), 0

    def hook(self, event, time_us=1_800_000_000_000_000, **fields):
        self._count += 1
        data = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(self.home.data), **fields}).encode()
        env, answers = {"HOME": str(self.home.data), "PATH": "/usr/bin:/bin"}, []
        request = Request("", event, f"event-{self._count}", time_us, env, data, len(data))
        handle(request, self.home, self.journal, answers.append, lambda _: None)
        return json.loads(answers[0] or "{}")

    def rows(self):
        return list(self.journal.reader().rows("SELECT * FROM protokoll ORDER BY id"))


@pytest.fixture(scope="session")
def empty_journal(tmp_path_factory):
    with closing(Journal(tmp_path_factory.mktemp("empty") / "journal.db")) as journal:
        schema.create(journal)
        schema.bring_up_to_date(journal)
    return journal.path


@pytest.fixture
def recording(empty_journal, monkeypatch):
    """Opens a recorder on a fresh journal, as often as a property needs one."""
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # a request changes these for the whole process
    monkeypatch.setenv("TZ", "UTC")

    @contextmanager
    def fresh():
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(empty_journal, folder)
            recorder = Recorder(Path(folder))
            with closing(recorder.journal):
                yield recorder

    return fresh
