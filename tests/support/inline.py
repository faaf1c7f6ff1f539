"""A machine whose hooks run in the test's own process, which is quick enough for properties."""

import os
import subprocess
import tempfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path
from unittest import mock

from audit.app.rulebook import RULEBOOK
from audit.assistants.registry import ASSISTANTS
from audit.config.loading import load
from audit.hook.pipeline import handle
from audit.hook.request import Request
from audit.rules.policy import Policy
from audit.workflow import evidence_index
from storage import schema
from storage.clock import now_us
from storage.journal import Journal
from tests.support.machine import Machine, Reply


@cache
def blank_journal():
    """The bytes of a journal as `audit install` leaves it."""
    with tempfile.TemporaryDirectory() as folder:
        with closing(Journal(Path(folder, "journal.db"))) as journal:
            schema.create(journal)
            schema.bring_up_to_date(journal)
        return journal.path.read_bytes()


class InlineMachine(Machine):
    """A fault in any rule or step fails the test. Calls arrive at the time that `clock` gives."""

    def __init__(self, root):
        super().__init__(root)
        self.data.mkdir(0o700)
        self.journal.write_bytes(blank_journal())
        self.writer, self.clock = Journal(self.journal), now_us
        self.assistant = ""  # whose hooks these are, if not Claude Code's

    def close(self):
        self.writer.close()

    def index_evidence(self):
        config = load(self.home.config_file)
        evidence_index.catch_up(self.writer, config, Policy(config, RULEBOOK.groups), ASSISTANTS)

    def send(self, event, data):
        answers, id = [], os.urandom(16).hex()
        request = Request("", self.assistant, event, id, self.clock(), self.env, data, len(data))
        with mock.patch.dict(os.environ):  # a request changes it for the whole process
            handle(request, self.home, self.writer, RULEBOOK, answers.append, lambda _: None)
        time.tzset()
        reply = Reply(subprocess.CompletedProcess((), 0, answers[0], b""), 0)
        assert not self.home.error_log.exists(), self.home.error_log.read_text()
        assert "and was skipped" not in reply.to_user, self.events()[-1]["faults"][0]["error"]
        return reply
