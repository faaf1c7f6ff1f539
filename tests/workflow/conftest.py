import os
import shutil
import subprocess
import time
from contextlib import closing

import pytest

from audit.hook.pipeline import handle
from audit.hook.request import Request
from storage import schema
from storage.clock import now_us
from storage.journal import Journal
from tests.support.machine import Machine, Reply


class Desk(Machine):
    """A machine whose hooks run in this process."""

    def __init__(self, root, blank_journal):
        super().__init__(root)
        self.data.mkdir(0o700)
        shutil.copy(blank_journal, self.journal)
        self.writer, self.clock = Journal(self.journal), now_us

    def close(self):
        self.writer.close()

    def send(self, event, data):
        answers = []
        request = Request("", event, os.urandom(16).hex(), self.clock(), self.env, data, len(data))
        handle(request, self.home, self.writer, answers.append, lambda _: None)
        assert not self.home.error_log.exists(), self.home.error_log.read_text()
        reply = Reply(subprocess.CompletedProcess((), 0, answers[0], b""), 0)
        assert "`audit export` has the details" not in reply.to_user, reply
        return reply

    def enable(self, *names):
        self.configure(f"[rules]\nenable = {list(names)}\n")

    def shell(self, command, output="", **options):
        return self.call("Bash", {"command": command}, {"stdout": output}, **options)


@pytest.fixture(scope="session")
def blank_journal(tmp_path_factory):
    with closing(Journal(tmp_path_factory.mktemp("blank") / "journal.db")) as journal:
        schema.create(journal)
        schema.bring_up_to_date(journal)
    return journal.path


@pytest.fixture
def new_desk(tmp_path_factory, blank_journal, monkeypatch):
    for name in ("PATH", "TZ"):  # a request changes these for the whole process
        monkeypatch.setenv(name, os.environ.get(name, "UTC"))
    yield lambda: closing(Desk(tmp_path_factory.mktemp("desk"), blank_journal))
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def desk(new_desk):
    with new_desk() as desk:
        yield desk
