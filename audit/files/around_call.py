"""Saving files before and after a call that may change them: what no mirror holds is saved by its name."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from audit.files import moments, permissions
from audit.files.beginning import Beginning, beginning_of
from audit.files.call_files import CallFiles, files_before
from audit.files.foresight import goes_on, may_change_files
from audit.files.repositories import ignored_of
from audit.files.saving import Compared, Saver
from audit.files.states import look
from audit.files.survey import Target
from audit.model.actions import Read, Run
from audit.model.command import Reading
from audit.recording.secret_commands import exposure_of
from audit.redact.detector import encoded
from audit.redact.file_names import has_secret_name
from audit.rules.context import Context
from storage.event import Content, Facts, NewEvent
from storage.file_state import State, path_of

_FILES_TO_LEARN_FROM = 10
_WORTH_PREPARING = 10_000  # characters


def save_before(context: Context) -> None:
    call = context.call
    if not may_change_files(call, context.reading):
        return
    files = context.shared(files_before)
    mirrors = moments.begin(context, files.named)
    files.has_met_mirrors = True
    if not files.named:
        return
    files.saver.secret_paths = _secret_paths(context, context.reading)
    drops_a_worktree = any(each.call.name == "worktree" for each in files.discards)  # its mirror may go with it
    if mirrors and isinstance(call.action, Run) and not (drops_a_worktree or goes_on(call, context.reading)):
        files.leave_to([mirror for mirror in mirrors if mirror.fits_the_journal()])
        _learn_secrets(context, files)
    states, staged = list(files.saved_states()), list(files.saved_from_index())
    if goes_on(call, context.reading):
        for state in states:
            state.in_background = True
    if files.discards or files.destroyed:  # whether it may go on depends on whether they reach the disk
        files.saver.send_ahead()
    files.saver.finish(before=states, staged=staged)
    if call.edits and (content := call.edits[0].content) and len(content) > _WORTH_PREPARING:
        context.outbox.afterwards.append(partial(_prepare, content))
    if any(state.skipped == "disk" for state in states):
        _tell_of_the_disk(context)


def save_after(context: Context) -> None:
    call = context.call
    if isinstance(call.action, Read) or (call.command and not may_change_files(call, context.reading)):
        return
    needs_beginning = context.config.permissions or not moments.has_named_nothing(context)
    beginning = context.shared(_beginning) if needs_beginning else None
    is_running = goes_on(call, context.reading)
    saved: dict[str, State] = {}
    if beginning and beginning.states:
        saved = _save_changes(context, beginning)
        context.outbox.event.facts["files"]["rest_unchanged"] = not is_running
    elif call.edits and not beginning:
        files = CallFiles(context)
        files.saver.secret_paths = _secret_paths(context, Reading())
        files.survey.add(Target(edit.path) for edit in call.edits)
        files.saver.finish(after=files.saved_states())
    if context.config.permissions:
        permissions.apply_to_saved(context, beginning)
    observer = context.shared(moments.observer_of)
    observer.secret_paths = lambda: _secret_paths(context, _first_reading(context))
    mirrors = moments.end(context, saved, is_running=is_running)
    if is_running and mirrors and not saved:
        _save_what_is_still_to_come(context)
    if observer.has_failed:
        _tell_of_the_disk(context)
    if context.config.permissions:
        permissions.apply_to_the_rest(context, beginning, mirrors)


def _prepare(content: str) -> None:
    """While the tool writes it. The hook after the call finds its digest and its compressed form remembered."""
    Content.of_file(encoded(content))


def _save_changes(context: Context, beginning: Beginning) -> dict[str, State]:
    """Returns the paths that it has looked at, as they were listed."""
    files, earlier = CallFiles(context), beginning.states
    files.saver.secret_paths = _secret_paths(context, _first_reading(context))
    files.survey.revisit(earlier, with_news=bool(context.call.command))
    files.saver.finish_with_changes(_compared(files, earlier))
    if context.call.command:
        _mark_by_products(context.outbox.event.facts["files"].get("after", []), earlier)
    return files.survey.states


def _mark_by_products(changed: list[Facts], earlier: Mapping[str, State]) -> None:
    states = {path_of(state["path"]): state for state in changed if "place" not in state}
    folders = {path for path, state in earlier.items() if state.kind == "folder"}
    for path in ignored_of({path: state["kind"] == "folder" or path in folders for path, state in states.items()}):
        states[path]["by_product"] = True


def _compared(files: CallFiles, earlier: Mapping[str, State]) -> Iterator[Compared]:
    for path, listed in files.survey.states.items():
        before = earlier.get(path)
        if not (before and before.skipped and before.is_unchanged_in(listed)):
            yield before, *files.read(path, listed)


def _save_what_is_still_to_come(context: Context) -> None:
    """The call went to the background on its way, where no mirror can tell its changes from the user's."""
    files = context.shared(files_before)
    files.saver.secret_paths = _secret_paths(context, context.reading)
    files.saver.finish(before=files.saved_states())


def _learn_secrets(context: Context, files: CallFiles) -> None:
    """From the files that the call is about to edit, since it may repeat them. Nothing is stored."""
    reader = Saver(NewEvent(""), context.redactor, lambda _: None)
    reader.secret_paths = files.saver.secret_paths
    for path in islice(sorted(files.named, key=lambda path: not has_secret_name(path)), _FILES_TO_LEARN_FROM):
        if not files.coverage.refusal(path, is_folder=False):
            reader.keep(*files.read(path, look(path)))


def _beginning(context: Context) -> Beginning | None:
    return beginning_of(context) if context.call.edits or context.call.command else None


def _first_reading(context: Context) -> Reading:
    """The command may have left the folder in which it began."""
    beginning = context.shared(_beginning)
    if not beginning or beginning.cwd == context.call.cwd:
        return context.reading
    return context.read_again(beginning.cwd)


def _secret_paths(context: Context, reading: Reading) -> set[str]:
    """The files that are secret under another name: behind a link, or as a copy that this call makes."""
    if command := context.call.command:
        return exposure_of(command, reading, context.redactor.names, on_disk=True).holders
    named = (edit.path for edit in context.call.edits if has_secret_name(edit.path) and edit.path.isprintable())
    return set(map(os.path.realpath, named))


def _tell_of_the_disk(context: Context) -> None:
    context.tell(f"files of this call were NOT saved; check the free space and the permissions of {context.home.data}")
