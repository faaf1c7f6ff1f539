"""Saving files before and after a call that may change them."""

import os

from audit.files import permissions
from audit.files.beginning import Beginning, beginning_of
from audit.files.call_files import CallFiles, files_before
from audit.files.survey import Target
from audit.files.targets import may_change_files
from audit.model.actions import Run
from audit.model.command import Reading
from audit.recording.secret_commands import Exposure
from audit.redact.file_names import has_secret_name
from audit.rules.context import Context
from audit.shell.reader import read
from storage.file_state import State


def save_before(context: Context) -> None:
    if not (context.call.edits or any(map(may_change_files, context.reading.commands))):
        return
    files = context.shared(files_before)
    files.saver.secret_paths = _secret_paths(context, context.reading)
    states, staged = list(files.saved_states()), list(files.saved_from_index())
    if files.discards:  # whether Git may go on depends on whether they reach the disk
        files.saver.send_ahead()
    files.saver.finish(before=states, staged=staged)
    if any(state.skipped == "disk" for state in states):
        remedy = f"check the free space and the permissions of {context.home.data}"
        context.tell(f"files of this call were NOT saved; {remedy}")


def save_after(context: Context) -> None:
    call = context.call
    if not (call.edits or call.command):
        return
    beginning = beginning_of(context)
    goes_on = isinstance(call.action, Run) and call.action.in_background and not call.has_failed
    if beginning and beginning.states and not goes_on:
        _save_changes(context, beginning)
    elif call.edits and not beginning:
        files = CallFiles(context)
        files.saver.secret_paths = _secret_paths(context, Reading())
        files.survey.add(Target(edit.path) for edit in call.edits)
        files.saver.finish(after=files.saved_states())
    if context.config.permissions:
        permissions.apply(context, beginning)


def _save_changes(context: Context, beginning: Beginning) -> None:
    files, command, earlier = CallFiles(context), context.call.command, beginning.states
    reading = read(command, beginning.cwd, context.env) if command else Reading()
    files.saver.secret_paths = _secret_paths(context, reading)
    files.survey.revisit(earlier, with_news=bool(command))
    if command and files.coverage.project in earlier and not any(map(State.is_partly_listed, earlier.values())):
        files.find_files_of_scripts(reading.commands, earlier, beginning.time_us)
    created, changed = [], []
    for path, listed in files.survey.states.items():
        before = earlier.get(path)
        if before and before.skipped and before.is_unchanged_in(listed):
            continue
        after, data = files.read(path, listed)
        if not before:
            created.append(State(after.path, "absent"))
        if not (before and before.is_unchanged_in(after)):
            changed.append(files.saver.keep(after, data))
    files.saver.finish(before=created, after=changed)
    context.outbox.event.facts["files"]["rest_unchanged"] = True


def _secret_paths(context: Context, reading: Reading) -> set[str]:
    """The files that are secret under another name: behind a link, or as a copy that this call makes."""
    if command := context.call.command:
        return Exposure(command, reading, context.redactor.names, on_disk=True).holders
    named = (edit.path for edit in context.call.edits if has_secret_name(edit.path) and edit.path.isprintable())
    return set(map(os.path.realpath, named))
