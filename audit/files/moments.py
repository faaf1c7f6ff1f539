"""The mirrors at each moment of a session."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial

from audit.files import permission_wait, permissions
from audit.files.attribution import END_SECONDS, Observer, next_beginning, of_what_goes_on
from audit.files.foresight import is_wholly_known, makes_hard_links, may_change_files
from audit.files.mirror import watcher
from audit.files.mirror.mirror import Mirror, Unavailable
from audit.files.mirror.trees import trees_for
from audit.files.survey import MAX_SECONDS, lies_in
from audit.model.command import is_known
from audit.model.paths import real_path
from audit.rules.context import Context
from audit.system.background import detach
from storage.errors import JournalError
from storage.file_state import State
from storage.mirror.cache import CacheError
from storage.mirror.marks import Mark
from storage.reads import watched

WAIT_SECONDS = 5

_EDIT_SECONDS = 0.5  # an editing tool's own file is saved anyway
_INLINE_SECONDS = 0.03
_EXPIRY_SECONDS = 86_400


def observer_of(context: Context) -> Observer:
    """Use it as `context.shared(observer_of)`."""
    observer = Observer(context.home, context.config.backup, context.redactor, context.journal)
    renewal = time.monotonic() + 1

    def keep_alive() -> None:
        nonlocal renewal
        if time.monotonic() > renewal:
            renewal = time.monotonic() + 1
            _take_time(context)

    observer.keep_alive = keep_alive
    if context.config.permissions:
        observer.adjust = partial(permissions.apply_to_observed, context)
    return observer


def begin(context: Context, named: Collection[str]) -> list[Mirror]:
    """Returns the mirrors that cover the call."""
    call, observer, event = context.call, context.shared(observer_of), context.outbox.event
    folders = {each.cwd for each in context.reading.commands if each.is_local and each.program != "cd"} or {call.cwd}
    places = [*filter(is_known, folders), *(os.path.dirname(edit.path) for edit in call.edits)]
    roots = trees_for(call.project, places, context.config.backup)
    secret = {path for path in named if not os.path.lexists(path) and context.redactor.path(path, call.project) != path}
    named, is_known_call = set(named) - secret, is_wholly_known(call, context.reading) and not secret
    if is_known_call and not call.edits:
        roots = [root for root in roots if any(lies_in({root}, path) or lies_in({path}, root) for path in named)]
    mark = Mark(_session(context), _key(context), event.event_id, call.assistant, event.time_us)
    mark.named, mark.is_known = list(map(os.fsencode, named)), is_known_call
    mark.names_files = bool(named or secret)
    deadline = time.monotonic() + (_EDIT_SECONDS if call.edits else WAIT_SECONDS)
    if roots:
        context.allow_seconds(WAIT_SECONDS + MAX_SECONDS)
    begun = (observer.begin(root, mark, places, max(0, deadline - time.monotonic())) for root in roots)
    mirrors = list(filter(None, begun))
    if not is_known_call:
        is_inside = lies_in(roots, real_path(call.project)) or _all_lie_in(roots, folders)
        _note(context, watched=bool(roots) and len(mirrors) == len(roots) and is_inside)
    return mirrors


def at_question(context: Context) -> None:
    with suppress(CacheError, OSError):
        if (shelf := context.shared(observer_of).shelf).has_marks():
            permission_wait.note_question(shelf, _session(context))


def has_named_nothing(context: Context) -> bool:
    """Of a call that ends. Then nothing was saved for it, and the journal need not be asked."""
    marks = context.shared(_open_marks)
    return bool(marks) and not any(mark.names_files for mark in marks)


def end(context: Context, saved: Mapping[str, State], *, is_running: bool) -> list[Mirror]:
    """Journals what the call changed, beyond the paths that were `saved` for it. Returns the mirrors that saw it."""
    call, observer, marks = context.call, context.shared(observer_of), context.shared(_open_marks)
    for repeated in [mark for mark in marks if call.id and mark.event_id != marks[-1].event_id]:
        context.outbox.afterwards.append(partial(_drop, observer, repeated))
    marks = [mark for mark in marks if mark.event_id == marks[-1].event_id]
    mirrors, listed = [], {os.fsencode(path): state for path, state in saved.items()}
    for mark in marks:
        _take_time(context)
        try:
            if any(map(makes_hard_links, context.reading.commands)):
                observer.mirror(os.fsdecode(mark.root)).doubt_the_watch(END_SECONDS)
            mirror, aftermath = observer.end(mark, context.outbox.event, listed, call.ran_ms)
        except Unavailable:
            _note(context, watched=False)
            continue
        mirrors.append(mirror)
        context.outbox.afterwards.append(partial(_keep, observer, aftermath))  # once its event is safe
        if is_running and not mark.is_known:
            context.outbox.afterwards.append(partial(_keep, observer, of_what_goes_on(aftermath)))
    is_missed = not marks or is_running
    if is_missed and not is_wholly_known(call, context.reading) and may_change_files(call, context.reading):
        _note(context, watched=False)
    return mirrors


def after_batch(context: Context) -> None:
    """The hooks of its calls have ended too. Of all but the last call, only their own files are surely theirs."""
    observer, marks = context.shared(observer_of), _marks(context)
    for mark in (mark for mark in marks if mark.has_ended):
        _take_time(context)
        with suppress(Unavailable, CacheError):
            others = [each for each in observer.shelf.marks().of_root(mark.root) if each.id != mark.id]
            until = next_beginning(mark, others)
            is_alone = all(each.has_ended or each.is_overdue or each.is_in_background for each in others)
            takes_all = is_alone and until is None and _is_latest(context, mark)
            observer.follow_up(mark, until, takes_all=takes_all)
            observer.shelf.marks().remove(mark)


def between_turns(context: Context) -> None:
    call, observer = context.call, context.shared(observer_of)
    marks = _marks(context)
    with suppress(CacheError):
        if marks and (ends_of_batches := context.assistant.wire.HABITS.ends_of_batches):
            _take_time(context)
            observer.follow_up_late(marks, partial(ends_of_batches, context.env))
        if call.moment != "stop" and any(not mark.has_ended for mark in marks):
            _take_time(context)
            observer.settle_all(marks, lambda mark: _may_have_run(context, mark))
        for mark in (mark for mark in marks if mark.has_ended):
            observer.shelf.marks().remove(mark)
    if call.moment in ("start", "prompt"):
        context.outbox.afterwards.append(partial(_prepare, context))
    elif marks or call.moment == "stop":
        context.outbox.afterwards.append(partial(_tidy, context, {os.fsdecode(mark.root) for mark in marks}))


def _prepare(context: Context) -> None:
    call, observer = context.call, context.shared(observer_of)
    for root in trees_for(call.project, [call.cwd], context.config.backup):
        is_there = os.path.exists(observer.shelf.file_of(root))
        if is_there and call.moment == "start":
            with suppress(CacheError, OSError):
                observer.mirror(root).retry_if_cramped()
        if watcher.shared or call.moment == "start" or not is_there:
            observer.mirror(root).prepare(_INLINE_SECONDS)
    with suppress(OSError):
        if observer.shelf.is_due(_EXPIRY_SECONDS):
            detach("expiry", context.home)


def _tidy(context: Context, roots: set[str]) -> None:
    call, observer = context.call, context.shared(observer_of)
    roots = roots.union(trees_for(call.project, [call.cwd], context.config.backup))
    with suppress(CacheError, OSError):
        if observer.shelf.has_marks():
            observer.tidy((root for root in roots if os.path.exists(observer.shelf.file_of(root))), context.time_us)


def _take_time(context: Context) -> None:
    context.allow_seconds(END_SECONDS + MAX_SECONDS)


def _keep(observer: Observer, mark: Mark) -> None:
    with suppress(CacheError, OSError):
        observer.shelf.marks().put(mark)


def _drop(observer: Observer, mark: Mark) -> None:
    with suppress(CacheError, OSError):
        observer.shelf.marks().remove(mark)


def _marks(context: Context, call: bytes | None = None) -> list[Mark]:
    shelf = context.shared(observer_of).shelf
    with suppress(CacheError, OSError):
        if shelf.has_marks():
            marks, session = shelf.marks(), _session(context)
            return marks.of_session(session) if call is None else marks.of_call(session, call)
    return []


def _open_marks(context: Context) -> list[Mark]:
    return [mark for mark in _marks(context, _key(context)) if not mark.has_ended]


def _is_latest(context: Context, mark: Mark) -> bool:
    with suppress(JournalError):
        return watched.is_latest_call(context.reader(), mark.event_id)
    return False


def _may_have_run(context: Context, mark: Mark) -> bool:
    with suppress(JournalError):
        return watched.may_have_run(context.reader(), mark.event_id)
    return True


def _all_lie_in(roots: Collection[str], folders: Collection[str]) -> bool:
    return all(is_known(folder) and lies_in(roots, real_path(folder)) for folder in folders)


def _note(context: Context, *, watched: bool) -> None:
    context.outbox.event.facts.setdefault("files", {})["watched"] = watched


def _session(context: Context) -> bytes:
    return (context.call.session or "").encode(errors="replace")


def _key(context: Context) -> bytes:
    return (context.call.id or context.call.tool or "").encode(errors="replace")
