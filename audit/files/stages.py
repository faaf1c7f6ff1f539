"""What a hook does before and after a call that may change files."""

from collections.abc import Iterator

from audit.claude.message import Message
from audit.files import git_rule
from audit.files.start import Start
from audit.files.survey import Target
from audit.files.work import Work, work_before
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.shell.reader import read
from storage.file_state import State


def before(hook: Hook) -> Iterator[Verdict]:
    work = hook.shared(work_before)
    was_asked = any(git_rule.objections(work))
    states, staged = list(work.saved_states()), list(git_rule.saved_from_index(work))
    if work.discards:  # whether Git may go on depends on whether they reach the disk
        work.saver.send_ahead()
    work.saver.finish(before=states, staged=staged)
    if any(state.skipped == "disk" for state in states):
        hook.tell(f"files of this call were NOT saved; check the free space and the permissions of {hook.home.data}")
    if not was_asked:
        yield from git_rule.objections(work)


def after(hook: Hook, start: Start | None) -> None:
    if _goes_on(hook.message):
        return
    if start:
        _save_changes(hook, start)
    elif path := hook.message.edited_path:
        work = Work(hook)
        work.survey.add([Target(path)])
        work.saver.finish(after=work.saved_states())


def _goes_on(message: Message) -> bool:
    return message.event == "PostToolUse" and message.runs_in_background(message.payload.get("tool_response"))


def _save_changes(hook: Hook, start: Start) -> None:
    work, command = Work(hook), hook.message.command
    work.survey.revisit(start.states, with_news=bool(command))
    if command and work.scope.project in start.states and not any(map(State.is_partly_listed, start.states.values())):
        work.find_files_of_scripts(read(command, start.cwd, hook.env).commands, start)
    created, changed = [], []
    for path, listed in work.survey.states.items():
        before = start.states.get(path)
        if before and before.skipped and before.is_unchanged_in(listed):
            continue
        after, data = work.read(path, listed)
        if not before:
            created.append(State(after.path, "absent"))
        if not (before and before.is_unchanged_in(after)):
            changed.append(work.saver.keep(after, data))
    work.saver.finish(before=created, after=changed)
    hook.event.facts["files"]["rest_unchanged"] = True
