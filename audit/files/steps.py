"""Where a hook enters this subject. The rest is imported only for a call that may change a file."""

from collections.abc import Iterator

from audit.files.kinds import GitCall, may_change_files
from audit.files.start import start_of
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.shell.reader import read_call


def check_git(hook: Hook) -> Iterator[Verdict]:
    calls = (GitCall.of(each) for each in hook.shared(read_call).commands if each.program == "git" and each.is_local)
    if any(call.may_discard() for call in calls):
        from audit.files.git_rule import objections
        from audit.files.work import work_before

        yield from objections(hook.shared(work_before))


def save_before(hook: Hook) -> Iterator[Verdict]:
    if hook.message.edited_path or any(map(may_change_files, hook.shared(read_call).commands)):
        from audit.files import stages

        yield from stages.before(hook)


def save_after(hook: Hook) -> None:
    if not (hook.message.edited_path or hook.message.command):
        return
    start = start_of(hook)
    if start.states if start else hook.message.edited_path:
        from audit.files import stages

        stages.after(hook, start)
    if hook.config.permissions:
        from audit.files import permissions

        permissions.apply(hook, start)
