"""What a hook does before and after a call that may change files."""

from collections.abc import Iterator
from typing import NamedTuple

from audit.claude.message import Message
from audit.files import git_rule
from audit.files.effects import Effects
from audit.files.survey import Target
from audit.files.work import Work, work_before
from audit.hook.context import Hook
from audit.rules.model import Verdict
from storage.clock import microseconds, parse_timestamp
from storage.errors import JournalError
from storage.file_state import State, path_of
from storage.projections.files import read_state

_CALL = "SELECT id, timestamp, cwd FROM calls WHERE session_id IS :session AND "
_BY_ID = _CALL + "tool_use_id = :id"
_WITHOUT_ID = _CALL + "status = 'pending' AND tool_use_id IS NULL AND tool_name = :tool ORDER BY id LIMIT 1"
_OPEN = "SELECT before_state FROM file_changes WHERE call_id = ? AND changed IS NULL ORDER BY id"


class Start(NamedTuple):
    """What the journal knows about the beginning of the call that ends now."""

    time_us: int
    cwd: str
    states: dict[str, State]


def save_before(hook: Hook) -> Iterator[Verdict]:
    if not (work := hook.shared(work_before)):
        return
    was_asked = any(git_rule.objections(work))
    try:
        work.saver.finish(before=work.saved_states(), staged=git_rule.saved_from_index(work))
    except OSError as error:
        hook.tell(f"the files of this call were NOT saved ({error.strerror}); check the free space in {hook.home.data}")
        for discard in work.discards:
            discard.problem = f"the journal cannot take it ({error.strerror})"
    if not was_asked:
        yield from git_rule.objections(work)


def save_after(hook: Hook) -> None:
    message = hook.message
    if not (message.edited_path or message.command) or _goes_on(message):
        return
    start = hook.shared(start_of)
    if start and start.states:
        _save_changes(hook, start)
    elif not start and message.edited_path:
        work = Work(hook)
        work.survey.add([Target(message.edited_path)])
        work.saver.finish(after=work.saved_states())


def start_of(hook: Hook) -> Start | None:
    """None where the journal cannot be read just now, or has missed the beginning."""
    message = hook.message
    names = {"session": message.session, "id": message.call_id, "tool": message.tool}
    try:
        reader = hook.reader()
        if not (call := reader.first(_BY_ID if message.call_id else _WITHOUT_ID, names)):
            return None
        states = [read_state(text) for (text,) in reader.tuples(_OPEN, call[:1])]
    except (JournalError, UnicodeEncodeError):
        return None
    started = microseconds(parse_timestamp(call[1]))
    return Start(started, call[2] or message.cwd, {path_of(state.path): state for state in states})


def _goes_on(message: Message) -> bool:
    """Such a call reports its launch as its end."""
    return message.event == "PostToolUse" and (
        message.tool == "Monitor" or message.input.get("run_in_background") is True
    )


def _save_changes(hook: Hook, start: Start) -> None:
    work, command = Work(hook), hook.message.command
    work.survey.revisit(start.states, with_news=bool(command))
    if command and work.scope.project in start.states and not any(map(State.is_partly_listed, start.states.values())):
        work.find_files_of_scripts(Effects(command, start.cwd, hook.env), start.time_us)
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
