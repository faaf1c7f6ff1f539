import os
from datetime import datetime

import pytest

from audit.app.rulebook import RULEBOOK
from audit.app.trial import Trial
from audit.config.loading import parse
from audit.system.home import Home
from storage.journal import Journal


class Guard:
    """Judges calls in this process, in the scratch home of the test. No command is ever run."""

    def __init__(self):
        self.home, self.user = Home.locate(), Home.locate().data.with_name("scratch-home")
        self.project = self.user / "work/shop"
        self.project.mkdir(parents=True)
        self.configure("")

    def configure(self, text):
        config = parse(text.encode(), self.home.config_file, RULEBOOK.mistakes)
        self.trial = Trial(config, self.home, Journal(self.home.journal), dict(os.environ))

    def write(self, name, text):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def call(self, tool, at=None, **given):
        time_us = int((datetime.fromisoformat(at) if at else datetime.now()).timestamp() * 1e6)
        outcome = self.trial.of_payload({"tool_name": tool, "tool_input": given, "cwd": str(self.project)}, time_us)
        assert "faults" not in outcome.context.outbox.event.facts
        return outcome

    def __call__(self, command, at=None):
        return self.call("Bash", at, command=command).decision

    def reason(self, command, at=None):
        return self.call("Bash", at, command=command).row()["reason"]


@pytest.fixture
def guard():
    return Guard()
