"""Telling the user, at the call, of changes on other machines that the hook does not try to save."""

from contextlib import suppress
from urllib.parse import quote

from audit.files.remote.reach import SFTP_IS_NOT_SAVED, host_changed_by_sftp, host_of, uploads_by_sftp
from audit.model.command import is_known
from audit.rules.context import Context
from audit.shell.effects import effects_of
from audit.system.home import Home


def tell_what_is_not_followed(context: Context) -> None:
    commands, settings = context.reading.commands, context.config.remote
    transfers = [command for command in commands if command.program == "sftp"]
    by_sftp = set(filter(None, map(host_changed_by_sftp, transfers)))
    if any(map(settings.lists, by_sftp)):
        context.tell(f"undo cannot take this back: {SFTP_IS_NOT_SAVED}")
    commands = [*commands, *(upload for command in transfers for upload in uploads_by_sftp(command))]
    hosts = {host_of(command, effect) for command in commands for effect in effects_of(command)}
    for host in sorted(filter(is_known, hosts - {""})):
        if not settings.lists(host) and context.redactor.text(host) == host and _is_news(context.home, host):
            context.tell(
                f"files on {host} are not saved, so undo cannot take this back; "
                f"add it to the `hosts` of [remote] in {context.home.config_file} (said once for each host)"
            )


def _is_news(home: Home, host: str) -> bool:
    with suppress(OSError, UnicodeError):
        home.connections.mkdir(0o700, exist_ok=True)
        (home.connections / f"{quote(host.lower(), safe='')}.told").touch(0o600, exist_ok=False)
        return True
    return False
