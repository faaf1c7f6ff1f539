"""The shipped cases. They are model-labelled, and they are data: many would destroy a machine.

In `audit/guard/cases/*.txt`, a line `## deny zfs-destroy` or `## pass` states what holds for the commands below it.
A line that starts with `| ` continues the command before it.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from audit import guard
from audit.app.trial import Trial
from audit.config.guard import HandoverSettings
from audit.config.rules import RuleSettings
from audit.config.schema import Config
from audit.system.home import Home
from storage.clock import microseconds
from storage.journal import Journal

_USER = "/home/self-test"  # which does not exist, so that no file of this machine bears on a verdict
_HOME = Home(Path(_USER, ".local/share/hook-audit"), Path(_USER, ".config/hook-audit"))
_ENV = {"HOME": _USER, "PATH": "/usr/bin:/bin"}
_CONFIG = Config(rules=RuleSettings(enable=("backup-window",)), handover=HandoverSettings(f"{_USER}/scripts/manual"))
_IN_THE_WINDOW = microseconds(datetime.fromisoformat("2027-01-12T02:30+01:00"))


class Case(NamedTuple):
    command: str
    expected: str


def cases() -> Iterator[Case]:
    for path in sorted(Path(guard.__file__).with_name("cases").glob("*.txt")):
        for section in f"\n{path.read_text('utf-8')}".split("\n## ")[1:]:
            expected, *lines = section.replace("\n| ", "\0").split("\n")
            yield from (Case(line.replace("\0", "\n"), expected) for line in lines if line)


def verdict_on(command: str) -> str:
    """In the form of `Case.expected`. A check that fails spoils it."""
    trial = _trial()
    trial.notices.clear()
    row = trial.of_command(command, f"{_USER}/shop", _IN_THE_WINDOW).row()
    return " ".join(filter(None, [row["decision"], row["rule"], *trial.notices]))


@cache
def _trial() -> Trial:
    return Trial(_CONFIG, _HOME, Journal(_HOME.journal), _ENV)
