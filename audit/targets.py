"""Finding the recorded commands that reach a remote host."""

import re

import msgspec

from audit.claude.message import SHELL_TOOLS
from audit.shell.reader import reaches_host
from storage.listing import Condition
from storage.reader import Row

_REMOTE_PROGRAMS = ("ssh", "scp", "rsync")
_ASSEMBLING = re.compile(r"[$`{]|xargs|parallel|sh\b(?<!ssh)|source|\./")  # substitutions, and scripts that are read
_QUOTING = str.maketrans("", "", "\"'\\")


def candidates(host: str) -> Condition:
    """Spares fetching most rows. A name that the shell puts together (`pve$i`) is found by the program."""
    values = {f"target_{number}": f"%{word}%" for number, word in enumerate((_literal_part(host), *_REMOTE_PROGRAMS))}
    mentions = " OR ".join(f"LOWER(request) LIKE :{name}" for name in values)
    tools = ", ".join(f"'{tool}'" for tool in sorted(SHELL_TOOLS))
    return f"tool_name IN ({tools}) AND ({mentions})", values


def reaches(row: Row, host: str) -> bool:
    try:
        command = msgspec.json.decode(row["request"])["tool_input"]["command"]
    except (msgspec.DecodeError, LookupError, TypeError):
        return False
    return isinstance(command, str) and _may_name(command, host) and reaches_host(command, host)


def _may_name(command: str, host: str) -> bool:
    """Spares reading the plain commands for other hosts."""
    return _literal_part(host) in command.translate(_QUOTING).lower() or bool(_ASSEMBLING.search(command))


def _literal_part(host: str) -> str:
    return max(re.split(r"[^a-z0-9.-]", host.lower()), key=len)
