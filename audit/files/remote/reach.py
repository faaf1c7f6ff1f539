"""Which host a command changes files on. Any hook may ask, so nothing here connects."""

import re

from audit.model.command import Command, is_known, once_per_command
from audit.redact.file_names import has_secret_name
from audit.shell.effects import Effect
from audit.shell.hosts import hosts_of, remote_path
from audit.shell.options import arguments_of

SFTP_IS_NOT_SAVED = "of sftp, only a batch of plain `put`s is saved"
_SFTP_PUTS = r"\s*[-@]*put\s+([\w./][\w./@+-]*)(?:\s+([\w./][\w./@+-]*))?\s*"
_AS_FOR_SCP = frozenset("-4 -6 -C -P -i -o -p -q -v".split())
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
    """Beyond its `uploads_by_sftp`. Orders that cannot be seen count as a change."""
    if command.program != "sftp":
        return ""
    orders = _orders_of(command)
    only_fetches = orders is not None and all(re.fullmatch(_SFTP_ONLY_FETCHES, line) for line in orders)
    return "" if only_fetches or uploads_by_sftp(command) else next(hosts_of(command), "")


@once_per_command
def uploads_by_sftp(command: Command) -> list[Command]:
    """As commands of scp, if they are all that it changes. The copy of a secret file would not be known as one."""
    if command.program != "sftp" or not command.is_local or not (orders := _orders_of(command)):
        return []
    given = arguments_of(command)
    if len(given.operands) != 1 or ":" in given.operands[0] or not given.options.keys() - {"-b"} <= _AS_FOR_SCP:
        return []
    options = [word for name in ("-P", "-o") for value in given.values(name) for word in (name, value)]
    uploads = []
    for line in orders:
        if (put := re.fullmatch(_SFTP_PUTS, line)) and not has_secret_name(put[1]):
            words = ("scp", *options, put[1], f"{given.operands[0]}:{put[2] or ''}")
            uploads.append(Command("scp", words, command.cwd, command.place))
        elif re.match(r"\W*l?cd\b", line) or not re.fullmatch(_SFTP_ONLY_FETCHES, line):
            return []
    return uploads


def _orders_of(sftp: Command) -> list[str] | None:
    is_seen = is_known(sftp.stdin) and arguments_of(sftp).value("-b") in (None, "-")
    return sftp.stdin.splitlines() if is_seen else None
