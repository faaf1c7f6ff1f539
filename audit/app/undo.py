"""Taking back what calls did to files, and putting one version back."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from typing import NamedTuple

from audit.app import opening
from audit.assistants.registry import ASSISTANTS
from audit.files.operation import Operation
from audit.files.plan import Step, plan
from audit.files.unknown import unknown_commands
from audit.files.versions import saved_content
from audit.recording.redactors import redactor_for
from audit.system.home import Home
from storage.errors import Failure
from storage.journal import Journal
from storage.reader import Reader, Row
from storage.reads import changes
from storage.reads.changes import Selection
from storage.reads.history import History
from storage.schema import create


class Wanted(NamedTuple):
    """With none of the three, the latest prompt in the folder's project."""

    folder: str
    call: str | None = None
    session: str | None = None
    since: datetime | None = None


class UndoPlan(NamedTuple):
    selection: Selection
    steps: list[Step]
    prompt: Row | None
    unknown: list[tuple[int, str]]  # commands whose effects are not taken back, each with its call's id
    passed_over: list[tuple[int, str]]  # the same, of later prompts; a user who means one of them must see that


def plan_undo(reader: Reader, wanted: Wanted) -> UndoPlan:
    for selection in _selections(reader, wanted):
        if steps := plan(reader, selection.changes):
            prompt = History(reader).row(selection.prompt_id) if selection.prompt_id else None
            later = changes.after(reader, selection, wanted.folder) if wanted == Wanted(wanted.folder) else None
            passed_over = unknown_commands(reader, later, ASSISTANTS) if later else []
            return UndoPlan(selection, steps, prompt, unknown_commands(reader, selection, ASSISTANTS), passed_over)
    raise Failure("no saved change is left to undo; `audit history PATH` shows the versions of a file")


def undo(home: Home, journal: Journal, planned: UndoPlan) -> Operation:
    redactor = redactor_for(home, opening.configuration(home))
    operation = Operation("undo", journal, redactor, partial(saved_content, journal.reader()))
    operation.run(planned.steps, undone=(change.origin_seq for change in planned.selection.changes))
    return operation


def restore(home: Home, step: Step, data: bytes) -> str | None:
    """Returns the id that takes it back. A version from the server needs no journal, but what it replaces does."""
    if step.found.kind != "absent":
        create(Journal(home.journal))
    with opening.writing(home) if home.journal.exists() else nullcontext() as journal:
        operation = Operation("restore", journal, redactor_for(home, opening.configuration(home)), lambda _: data)
        operation.run([step])
    for problem in operation.problems.values():
        raise Failure(f"{step.path} was not restored ({problem}); check its folder's permissions and the free space")
    return operation.id if journal else None


def _selections(reader: Reader, wanted: Wanted) -> Iterator[Selection]:
    if wanted.call is not None:
        yield changes.of_call(reader, wanted.call)
    elif wanted.session is not None:
        yield changes.of_session(reader, wanted.session)
    elif wanted.since:
        yield changes.since(reader, wanted.since, wanted.folder)
    else:
        yield from changes.latest_prompts(reader, wanted.folder)
