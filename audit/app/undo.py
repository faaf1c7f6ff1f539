"""Taking back what calls did to files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from audit.app import opening
from audit.assistants.registry import ASSISTANTS
from audit.config.remote import RemoteSettings
from audit.files.holding_back import spare_busy_files, spare_last_copies
from audit.files.leftovers import Leftover
from audit.files.mirror.shelf import Shelf
from audit.files.operation import Operation
from audit.files.plan import Step, chains_of
from audit.files.remote.machines import Machines
from audit.files.remote.undoing import plan_everywhere
from audit.files.renames import old_names, with_renames
from audit.files.repositories import main_folder, top_of
from audit.files.versions import saved_content
from audit.files.whole_patch import whole_patch
from audit.model.paths import lies_below
from audit.system.home import Home
from storage.errors import Failure
from storage.file_state import path_of
from storage.journal import Journal
from storage.mirror.cache import CacheError
from storage.mirror.marks import Mark
from storage.reader import Reader, Row
from storage.reads import changes
from storage.reads.changes import Change, Selection
from storage.reads.history import History
from storage.reads.watched import lost_after, may_have_run
from storage.route import split_name


class Wanted(NamedTuple):
    """With no call, session or time, the latest prompt in the folder's project."""

    folder: str
    call: str | None = None
    session: str | None = None
    since: datetime | None = None
    paths: tuple[str, ...] = ()  # only these files and folders
    force: bool = False
    old_names: frozenset[str] = frozenset()  # of those among `paths` that the calls have renamed

    @property
    def is_latest(self) -> bool:
        return self.call is None and self.session is None and self.since is None


class UndoPlan(NamedTuple):
    selection: Selection
    steps: list[Step]
    subject: Row | None  # the prompt or the one call
    leftovers: list[Leftover]
    passed_over: list[Leftover]  # of later prompts that changed no file; a user who means one of them must see that
    is_of_some_paths: bool
    older: int | None  # where all steps wait for `--force`, so that repeating the undo leads nowhere: the prompt before

    @property
    def is_partial(self) -> bool:
        return self.is_of_some_paths or any(step.can_be_forced for step in self.steps)


class NothingToUndo(Failure):
    pass


class LaterPromptActed(Failure):
    """The latest prompt did what undo cannot take back, so an older one is not taken for it."""

    def __init__(self, leftovers: list[Leftover], older: int | None) -> None:
        problem = "nothing is left to undo, but the calls above did what undo cannot take back"
        if older:
            problem = (
                "nothing was changed, since the latest calls did what undo cannot take back; "
                f"`audit undo --call {older}` goes on to the prompt before"
            )
        super().__init__(problem)
        self.leftovers = leftovers


def settle_open_calls(home: Home, journal: Journal) -> None:
    """A call that was interrupted reports no end, and only the mirror knows what it has changed."""
    with suppress(CacheError):
        shelf = Shelf(home)
        marks = shelf.marks().all() if shelf.has_marks() else []
        if not any(map(_may_hide_changes, marks)):
            return
        from audit.files.attribution import Observer  # with all that saves files
        from audit.recording.redactors import redactor_for

        config = opening.configuration(home)
        observer = Observer(home, config.backup, redactor_for(home, config), journal)
        for session, assistant in {(mark.session, mark.assistant) for mark in marks}:
            if ends_of_batches := ASSISTANTS[assistant].wire.HABITS.ends_of_batches:
                own = [mark for mark in marks if mark.session == session]
                observer.follow_up_late(own, partial(ends_of_batches, os.environ))
        observer.settle_all(marks, lambda mark: may_have_run(journal.reader(), mark.event_id))
        journal.catch_up()


def _may_hide_changes(mark: Mark) -> bool:
    return not mark.has_ended or bool(ASSISTANTS[mark.assistant].wire.HABITS.ends_of_batches)


def plan_undo(reader: Reader, asked: Wanted, places: Machines) -> UndoPlan:
    has_skipped_files = False
    selections = _selections(reader, asked)
    for whole in selections:
        wanted = asked._replace(old_names=old_names(whole.changes, partial(_is_meant, asked))) if asked.paths else asked
        steps = _steps_for(reader, whole, wanted, places)
        waiting = {step.wanted.path for step in steps if step.can_be_forced}
        is_stuck = len(waiting) == len(steps) and wanted.is_latest
        is_done = is_stuck and changes.is_partly_undone(reader, whole)
        if steps and not is_done:
            meant = chains_of(_within(whole.changes, wanted), lambda state: state.path)
            selection = whole._replace(changes=[each for path in meant.keys() - waiting for each in meant[path]])
            own = _own_leftovers(reader, whole, wanted, places.settings)
            later = _later_leftovers(reader, selection, wanted, places.settings)
            _refuse_if_grave(reader, later, selection)
            subject = _subject(reader, selection, wanted)
            older = _id_of(reader, next(selections, None)) if is_stuck and not wanted.paths else None
            return UndoPlan(selection, steps, subject, own, later, bool(wanted.paths), older)
        has_skipped_files |= bool(waiting)
    if asked.is_latest:
        undone = changes.latest_undone(reader, _projects_for(reader, asked))
        _refuse_if_grave(reader, _later_leftovers(reader, undone, asked, places.settings), None)
    problem = "no saved change is left to undo there" if asked.paths else "nothing is left to undo"
    if has_skipped_files:
        problem = "only skipped files are left to undo, and --force takes them"
    raise NothingToUndo(f"{problem}; `audit history PATH` shows the versions of a file")


def _steps_for(reader: Reader, selection: Selection, wanted: Wanted, places: Machines) -> list[Step]:
    if not _within(selection.changes, wanted):
        return []
    first = changes.first_call(reader, selection)
    lost = lost_after(reader, first) if first else ()
    steps = spare_last_copies(plan_everywhere(reader, selection.changes, places), lost)
    meant = with_renames([step for step in steps if _is_meant(wanted, step.name)], selection.changes)
    return meant if wanted.force else spare_busy_files(meant)


def _subject(reader: Reader, selection: Selection, wanted: Wanted) -> Row | None:
    id = selection.prompt_id or (wanted.call and changes.first_call(reader, selection))
    return History(reader).row(id) if id else None


def _leftovers(reader: Reader, selection: Selection, remote: RemoteSettings) -> list[Leftover]:
    if not (calls := list(changes.acting_calls(reader, selection))):
        return []
    from audit.files.finding_leftovers import leftovers_of  # with the shell reader

    return leftovers_of(reader, calls, ASSISTANTS, remote)


def _own_leftovers(reader: Reader, selection: Selection, wanted: Wanted, remote: RemoteSettings) -> list[Leftover]:
    """Whoever names paths is told only of the calls that changed them."""
    found = _leftovers(reader, selection, remote)
    if not wanted.paths:
        return found
    calls = {change.call_id for change in _within(selection.changes, wanted)}
    return [each for each in found if each.call_id in calls and each.kind != "outside"]


def undo(home: Home, journal: Journal, planned: UndoPlan) -> Operation:
    from audit.recording.redactors import redactor_for  # a dry run does without

    redactor = redactor_for(home, opening.configuration(home))
    operation = Operation("undo", journal, redactor, partial(saved_content, journal.reader()))
    undone = planned.selection.changes
    only = sorted(chains_of(undone, lambda state: state.path)) if planned.is_partial else None
    operation.run(planned.steps, (change.origin_seq for change in undone), only)
    return operation


def patch(reader: Reader, wanted: Wanted) -> tuple[Iterator[str], list[str]]:
    """Of a call, a prompt or a session, whether or not it was taken back; and the paths in it that look secret."""
    selection = next(_selections(reader, wanted))
    found = _within(changes.with_undone(reader, selection), wanted)
    secret = {state.path for each in found for state in (each.before, each.after) if state and state.secret}
    return whole_patch(reader, found, top_of(wanted.folder) or wanted.folder), sorted(secret)


def _selections(reader: Reader, wanted: Wanted) -> Iterator[Selection]:
    if wanted.call is not None:
        yield changes.of_call(reader, wanted.call)
    elif wanted.session is not None:
        yield changes.of_session(reader, wanted.session)
    elif wanted.since:
        yield changes.since(reader, wanted.since, _projects_for(reader, wanted))
    else:
        yield from changes.latest_prompts(reader, _projects_for(reader, wanted))


def _projects_for(reader: Reader, wanted: Wanted) -> list[str]:
    """A file on another machine belongs to no project, and a path needs none around the current folder."""
    is_elsewhere = any(split_name(path)[0] for path in wanted.paths)
    if not is_elsewhere and (around := _projects_at(reader, wanted.folder)):
        return around
    if not wanted.paths:
        raise Failure(
            f"no session has started in {wanted.folder} or above it; run this in the project, or use --session"
        )
    return changes.projects(reader)


def _projects_at(reader: Reader, folder: str) -> list[str]:
    """The innermost folder around this one that a session started in, and the same in its repository's worktrees."""
    mains = {project: main_folder(project) for project in changes.projects(reader)}
    places = {main_folder(folder), os.path.realpath(folder)}
    around = [main for main in mains.values() if any(lies_below(place, main) for place in places)]
    return [project for project, main in mains.items() if main == max(around, key=len, default=None)]


def _later_leftovers(
    reader: Reader, selection: Selection | None, wanted: Wanted, remote: RemoteSettings
) -> list[Leftover]:
    """Whoever names paths means the prompt that changed them."""
    if not wanted.is_latest or wanted.paths:
        return []
    return _leftovers(reader, changes.after(reader, selection, _projects_for(reader, wanted)), remote)


def _refuse_if_grave(reader: Reader, later: list[Leftover], selection: Selection | None) -> None:
    if grave := [each for each in later if each.is_grave]:
        raise LaterPromptActed(grave, _id_of(reader, selection))


def _id_of(reader: Reader, selection: Selection | None) -> int | None:
    return selection and (selection.prompt_id or changes.first_call(reader, selection))


def _within(found: list[Change], wanted: Wanted) -> list[Change]:
    return [each for each in found if (state := each.before or each.after) and _is_meant(wanted, path_of(state.path))]


def _is_meant(wanted: Wanted, path: str) -> bool:
    return not wanted.paths or path in wanted.old_names or any(lies_below(path, each) for each in wanted.paths)


def real_paths(names: Iterable[str]) -> tuple[str, ...]:
    """As the journal has them. A link stands for itself and for what it points at; `web1:/etc` stays as it is."""
    found = []
    for name in names:
        folder, last = os.path.split(name.rstrip("/") or "/")
        found += [name, os.path.realpath(name), os.path.normpath(os.path.join(os.path.realpath(folder), last))]
    return tuple(found)
