"""The fact `targets` of a call that runs a command."""

import re

from audit.model.actions import Run
from audit.model.command import SOMETHING, Reading
from audit.redact.redactor import Redactor
from audit.shell.reader import read
from audit.shell.targets import may_have_targets, targets_of

_VARIABLE = r"\$\{?([A-Za-z_]\w*)"


def recordable_targets(reading: Reading, redactor: Redactor) -> list[str]:
    """Facts are never erased, so what redaction would mask is left out."""
    return targets_of(reading, lambda name: redactor.text(name) == name)


def words_alone(run: Run) -> Reading:
    """For a call of the past, whose scripts may have changed since, and whose variables are not known."""
    if not may_have_targets(run.command):
        return Reading()
    variables = dict.fromkeys(re.findall(_VARIABLE, run.command), SOMETHING)
    return read(run.command, "/", variables, dialect=run.dialect)
