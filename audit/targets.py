"""Finding the recorded commands that reach a remote host."""

import re

import msgspec

from audit.claude.message import SHELL_TOOLS
from audit.shell.reader import reaches_host
from storage.listing import Condition
from storage.reader import Row

_REMOTE_PROGRAMS = ("ssh", "scp", "rsync")


def candidates(host: str) -> Condition:
    """Spares reading most commands. A name that the shell puts together (`pve$i`) is found by the program."""
    words = (max(re.split(r"[^a-z0-9.-]", host.lower()), key=len), *_REMOTE_PROGRAMS)
    values = {f"target_{number}": f"%{word}%" for number, word in enumerate(words)}
    mentions = " OR ".join(f"LOWER(request) LIKE :{name}" for name in values)
    tools = ", ".join(f"'{tool}'" for tool in sorted(SHELL_TOOLS))
    return f"tool_name IN ({tools}) AND ({mentions})", values


def reaches(row: Row, host: str) -> bool:
    try:
        command = msgspec.json.decode(row["request"])["tool_input"]["command"]
    except (msgspec.DecodeError, LookupError, TypeError):
        return False
    return isinstance(command, str) and reaches_host(command, host)
