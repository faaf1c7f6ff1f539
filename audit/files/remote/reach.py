"""Which host a command changes files on. Any hook may ask, so nothing here connects."""

import re

from audit.model.command import Command, is_known
from audit.shell.effects import Effect
from audit.shell.hosts import hosts_of, remote_path
from audit.shell.options import arguments_of

SFTP_IS_NOT_SAVED = "what sftp changes is not saved, unlike with scp and rsync"
_SFTP_ONLY_FETCHES = r"\s*([-@]*(l?ls|l?cd|l?pwd|m?get|reget|df|bye|exit|quit|#)(\s.*)?)?"


def host_of(command: Command, effect: Effect) -> str:
    if command.place.hosts and not command.is_local:
        return command.place.hosts[0]
    if source := moved_source(command, effect):
        return source[0]
    is_upload = command.is_local and command.program in ("scp", "rsync")
    return effect.copy.machine[0] if is_upload and effect.copy and effect.copy.machine else ""


def moved_source(command: Command, effect: Effect) -> tuple[str, str] | None:
    """The host and path of what `rsync --remove-source-files` fetches."""
    return (
        remote_path(effect.word) if command.is_local and (command.program, effect.kind) == ("rsync", "move") else None
    )


def host_changed_by_sftp(command: Command) -> str:
    """Orders that cannot be seen count as a change."""
    if command.program != "sftp":
        return ""
    is_seen = is_known(command.stdin) and arguments_of(command).value("-b") in (None, "-")
    if is_seen and all(re.fullmatch(_SFTP_ONLY_FETCHES, line) for line in command.stdin.splitlines()):
        return ""
    return next(hosts_of(command), "")
