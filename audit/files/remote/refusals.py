"""Telling from a failed call's output that it never reached a host."""

import re

from audit.model.command import Reading
from audit.shell.hosts import CONNECTING

_NO_LOGIN = (
    r"ssh: (connect to host|Could not resolve hostname) .*|\S+: Permission denied \(.*|Host key verification failed\."
)
_ITS_ECHO = r"|Exit code \d+|(scp: )?Connection closed|lost connection|rsync( error)?: .*|Warning: Permanently added .*"


def never_connected(reading: Reading, output: str) -> bool:
    """Each ssh of the line must have said so, and nothing else have spoken: a remote program may use ssh too."""
    connecting = [each for each in reading.commands if each.program in CONNECTING]
    may_hide_one = any("/" in "".join(each.words[:1]) for each in reading.commands if not each.is_local)
    if may_hide_one or not connecting or not all(each.is_local for each in connecting):
        return False
    lines = [line.strip() for line in output.splitlines()]
    refusals = [line for line in lines if re.fullmatch(_NO_LOGIN, line)]
    has_nothing_else = all(re.fullmatch(f"{_NO_LOGIN}|{_ITS_ECHO}", line) for line in lines)
    return has_nothing_else and len(refusals) >= len(connecting)
