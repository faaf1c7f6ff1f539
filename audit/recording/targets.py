"""The fact `targets` of a call that runs a command."""

from audit.model.actions import Run
from audit.model.command import Reading
from audit.redact.redactor import Redactor
from audit.shell.reader import read
from audit.shell.targets import may_have_targets, targets_of


def recordable_targets(reading: Reading, redactor: Redactor) -> list[str]:
    """Facts are never erased, so what redaction would mask is left out."""
    return [name for name in targets_of(reading) if redactor.text(name) == name]


def words_alone(run: Run) -> Reading:
    """For a call of the past, whose scripts may have changed since."""
    return read(run.command, "/", {}, dialect=run.dialect) if may_have_targets(run.command) else Reading()
