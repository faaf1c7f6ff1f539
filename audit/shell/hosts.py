"""The remote hosts that commands reach."""

import re
from collections.abc import Iterator

from audit.model.command import Command
from audit.shell.options import arguments_of, split
from audit.shell.valued_options import VALUED

_LOGGING_IN = ("ssh", "autossh", "mosh", "sftp", "ssh-copy-id")
CONNECTING = (*_LOGGING_IN, "scp", "rsync")


def host_name(destination: str) -> str:
    """Without scheme, user and port."""
    host = destination.removeprefix("ssh://").rpartition("@")[2]
    if bracketed := re.match(r"\[(.*?)\]", host):
        return bracketed[1]
    return host.partition(":")[0] if host.count(":") == 1 else host


def remote_path(word: str) -> tuple[str, str] | None:
    """The host and path of an operand of `scp` or `rsync`, if it names a host."""
    if url := re.fullmatch(r"scp://([^/]+)/?(.*)", word):
        return host_name(url[1]), url[2]
    found = re.fullmatch(r"(?:[^/@:]*@)?(?:\[([^\]/]+)\]|([^/:]+)):(.*)", word)
    return (found[1] or found[2], found[3]) if found else None


def hosts_of(command: Command) -> Iterator[str]:
    """Those on the way to the command, and those that it connects to."""
    yield from command.place.hosts
    if command.program in _LOGGING_IN:
        given = split(command.args, VALUED.get(command.program, VALUED["ssh"]), options_end_at=1)
        jumps = [jump for value in given.values("-J") for jump in value.split(",")]
        yield from map(host_name, given.operands[:1] + jumps)
    elif command.program in ("scp", "rsync"):
        yield from (found[0] for found in map(remote_path, arguments_of(command).operands) if found)
