"""Taking back what calls did to files, and putting one version back."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from audit.app import opening
from audit.assistants.registry import ASSISTANTS
from audit.config.remote import RemoteSettings
from audit.files.holding_back import spare_busy_files, spare_last_copies
from audit.files.leftovers import Leftover, leftovers
from audit.files.mirror.shelf import Shelf
from audit.files.operation import Operation
from audit.files.plan import Step, chains_of
from audit.files.remote.machines import Machines
from audit.files.remote.undoing import plan_everywhere
from audit.files.repositories import main_folder, top_of
from audit.files.versions import saved_content
from audit.files.whole_patch import whole_patch
from audit.recording.redactors import redactor_for
from audit.system.home import Home
from storage.errors import Failure
from storage.file_state import path_of
from storage.journal import Journal
from storage.mirror.cache import CacheError
from storage.reader import Reader, Row
from storage.reads import changes
from storage.reads.changes import Change, Selection
from storage.reads.history import History
from storage.reads.watched import lost_after, may_have_run
from storage.schema import create


class Wanted(NamedTuple):
    """With no call, session or time, the latest prompt in the folder's project."""

    folder: str
    call: str | None = None
    session: str | None = None
    since: datetime | None = None
    paths: tuple[str, ...] = ()  # only these files and folders
    force: bool = False

    @property
    def is_latest(self) -> bool:
        return self.call is None and self.session is None and self.since is None


class UndoPlan(NamedTuple):
    selection: Selection
    steps: list[Step]
    prompt: Row | None
    leftovers: list[Leftover]
    passed_over: list[Leftover]  # of later prompts that changed no file; a user who means one of them must see that
    is_partial: bool


class LaterPromptActed(Failure):
    """The latest prompt did what undo cannot take back, so an older one is not taken for it."""

    def __init__(self, leftovers: list[Leftover], older: int | None) -> None:
        way_on = f"`audit undo --call {older}` goes on to the prompt before" if older else "no saved change is left"
        super().__init__(f"nothing was changed, since the latest calls did what undo cannot take back; {way_on}")
        self.leftovers = leftovers


def settle_open_calls(home: Home, journal: Journal) -> None:
    """A call that was interrupted reports no end, and only the mirror knows what it has changed."""
    with suppress(CacheError):
        if (shelf := Shelf(home)).has_marks():
            from audit.files.attribution import Observer  # with all that saves files

            config = opening.configuration(home)
            observer = Observer(home, config.backup, redactor_for(home, config), journal)
            marks = shelf.marks().all()
            for session, assistant in {(mark.session, mark.assistant) for mark in marks}:
                if ends_of_batches := ASSISTANTS[assistant].wire.HABITS.ends_of_batches:
                    own = [mark for mark in marks if mark.session == session]
                    observer.follow_up_late(own, partial(ends_of_batches, os.environ))
            observer.settle_all(marks, lambda mark: may_have_run(journal.reader(), mark.event_id))
            journal.catch_up()


def machines(home: Home, seconds: float | None = None) -> Machines:
    return Machines(home, opening.configuration(home).remote, os.environ, seconds and time.monotonic() + seconds)


def plan_undo(reader: Reader, wanted: Wanted, places: Machines) -> UndoPlan:
    has_skipped_files = False
    for whole in _selections(reader, wanted):
        steps = _steps_for(reader, whole, wanted, places)
        waiting = {step.wanted.path for step in steps if step.can_be_forced}
        is_done = len(waiting) == len(steps) and wanted.is_latest and changes.is_partly_undone(reader, whole)
        if steps and not is_done:
            meant = chains_of(_within(whole.changes, wanted), lambda state: state.path)
            selection = whole._replace(changes=[each for path in meant.keys() - waiting for each in meant[path]])
            prompt = History(reader).row(selection.prompt_id) if selection.prompt_id else None
            own = leftovers(reader, selection, ASSISTANTS, places.settings)
            later = _later_leftovers(reader, selection, wanted, places.settings)
            _refuse_if_grave(reader, later, selection)
            return UndoPlan(selection, steps, prompt, own, later, is_partial=bool(wanted.paths or waiting))
        has_skipped_files |= bool(waiting)
    _refuse_if_grave(reader, _later_leftovers(reader, None, wanted, places.settings), None)
    problem = "no saved change is left to undo there" if wanted.paths else "no saved change is left to undo"
    if has_skipped_files:
        problem = "only skipped files are left to undo, and --force takes them"
    raise Failure(f"{problem}; `audit history PATH` shows the versions of a file")


def _steps_for(reader: Reader, selection: Selection, wanted: Wanted, places: Machines) -> list[Step]:
    if not _within(selection.changes, wanted):
        return []
    first = changes.first_call(reader, selection)
    lost = lost_after(reader, first) if first else ()
    steps = spare_last_copies(plan_everywhere(reader, selection.changes, places), lost)
    meant = [step for step in steps if _is_meant(step.name, wanted)]
    return meant if wanted.force else spare_busy_files(meant)


def undo(home: Home, journal: Journal, planned: UndoPlan) -> Operation:
    redactor = redactor_for(home, opening.configuration(home))
    operation = Operation("undo", journal, redactor, partial(saved_content, journal.reader()))
    undone = planned.selection.changes
    only = sorted(chains_of(undone, lambda state: state.path)) if planned.is_partial else None
    operation.run(planned.steps, (change.origin_seq for change in undone), only)
    return operation


def patch(reader: Reader, wanted: Wanted) -> Iterator[str]:
    """Of a call, a prompt or a session, whether or not it was taken back."""
    selection = next(_selections(reader, wanted))
    found = _within(changes.with_undone(reader, selection), wanted)
    return whole_patch(reader, found, top_of(wanted.folder) or wanted.folder)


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


def _selections(reader: Reader, wanted: Wanted) -> Iterator[Selection]:
    if wanted.call is not None:
        yield changes.of_call(reader, wanted.call)
    elif wanted.session is not None:
        yield changes.of_session(reader, wanted.session)
    elif wanted.since:
        yield changes.since(reader, wanted.since, _projects_at(reader, wanted.folder))
    else:
        yield from changes.latest_prompts(reader, _projects_at(reader, wanted.folder))


def _projects_at(reader: Reader, folder: str) -> list[str]:
    """The innermost folder around this one that a session started in, and the same in its repository's worktrees."""
    mains = {project: main_folder(project) for project in changes.projects(reader)}
    places = {main_folder(folder), os.path.realpath(folder)}
    around = [main for main in mains.values() if any(_lies_at(place, main) for place in places)]
    if not around:
        raise Failure(f"no session has started in {folder} or above it; run this in the project, or use --session")
    return [project for project, main in mains.items() if main == max(around, key=len)]


def _later_leftovers(
    reader: Reader, selection: Selection | None, wanted: Wanted, remote: RemoteSettings
) -> list[Leftover]:
    """Whoever names paths means the prompt that changed them."""
    if not wanted.is_latest or wanted.paths:
        return []
    return leftovers(reader, changes.after(reader, selection, _projects_at(reader, wanted.folder)), ASSISTANTS, remote)


def _refuse_if_grave(reader: Reader, later: list[Leftover], selection: Selection | None) -> None:
    if grave := [each for each in later if each.kind != "outside"]:
        raise LaterPromptActed(grave, selection and (selection.prompt_id or changes.first_call(reader, selection)))


def _within(found: list[Change], wanted: Wanted) -> list[Change]:
    return [each for each in found if (state := each.before or each.after) and _is_meant(path_of(state.path), wanted)]


def _is_meant(path: str, wanted: Wanted) -> bool:
    return not wanted.paths or any(_lies_at(path, each) for each in wanted.paths)


def _lies_at(path: str, root: str) -> bool:
    return f"{path}/".startswith(f"{root.rstrip('/')}/")


def real_paths(names: Iterable[str]) -> tuple[str, ...]:
    """As the journal has them. A link stands for itself and for what it points at; `web1:/etc` stays as it is."""
    found = []
    for name in names:
        folder, last = os.path.split(name.rstrip("/") or "/")
        found += [name, os.path.realpath(name), os.path.normpath(os.path.join(os.path.realpath(folder), last))]
    return tuple(found)
