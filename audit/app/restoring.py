"""Putting one version of a file back."""

from contextlib import nullcontext

from audit.app import opening
from audit.files.operation import Operation
from audit.files.place import HERE, Place
from audit.files.plan import Step
from audit.recording.redactors import redactor_for
from audit.system.home import Home
from storage.errors import Failure
from storage.journal import Journal
from storage.route import Route
from storage.schema import create


def place_at(home: Home, route: Route) -> Place:
    """What reaches other machines is loaded only for a file that lies on one."""
    return opening.machines(home).at(route) if route else HERE


def restore(home: Home, step: Step, data: bytes) -> str | None:
    """Returns the id that takes it back. A version from the server needs no journal, but what it replaces does."""
    if step.found.kind != "absent":
        create(Journal(home.journal))
    with opening.writing(home) if home.journal.exists() else nullcontext() as journal:
        operation = Operation("restore", journal, redactor_for(home, opening.configuration(home)), lambda _: data)
        operation.run([step])
    if problem := operation.problems.get(step.name):
        raise Failure(f"{step.name} was not restored ({problem}); check its folder's permissions and the free space")
    return operation.id if journal else None
