"""Saving files on other machines before and after a call. All that connects is loaded only for a listed host."""

from typing import TYPE_CHECKING

from audit.files.beginning import beginning_of
from audit.model.actions import Run
from audit.model.command import Command
from audit.rules.context import Context
from audit.shell.hosts import CONNECTING, hosts_of

if TYPE_CHECKING:
    from audit.files.remote.call_files import RemoteFiles


def save_before(context: Context) -> None:
    if files := context.shared(_files_before):
        files.save_before()
    if any(command.program in CONNECTING for command in context.reading.commands):
        from audit.files.remote.hints import tell_what_is_not_followed

        tell_what_is_not_followed(context)


def save_after(context: Context) -> None:
    run = context.call.action
    if not (context.config.remote.hosts and isinstance(run, Run)) or (
        run.in_background and not context.call.has_failed
    ):
        return
    if (beginning := beginning_of(context)) and beginning.elsewhere:
        from audit.files.remote.call_files import RemoteFiles

        RemoteFiles(context, context.read_again(beginning.cwd)).save_after(beginning.elsewhere)


def can_take_back(context: Context, command: Command) -> bool:
    """Whether all is saved that this command of the call changes on another machine."""
    files = context.shared(_files_before)
    return bool(files and files.can_take_back(command))


def _files_before(context: Context) -> "RemoteFiles | None":
    settings = context.config.remote
    if not settings.hosts or context.is_replay:
        return None
    if not any(settings.lists(host) for command in context.reading.commands for host in hosts_of(command)):
        return None
    from audit.files.remote.call_files import RemoteFiles

    files = RemoteFiles(context, context.reading)
    files.look_before()
    return files
