"""Finding the recorded commands that reach a remote host."""

import re

from audit.assistants.registry import ASSISTANTS
from audit.model.actions import Run
from audit.shell.reader import reaches_host
from storage.call_facts import input_in
from storage.filters import Condition, mentioning
from storage.reader import Row

_REMOTE_PROGRAMS = ("ssh", "scp", "rsync")
_ASSEMBLING = re.compile(r"[$`{]|xargs|parallel|sh\b(?<!ssh)|source|\./")  # substitutions, and scripts that are read
_QUOTING = str.maketrans("", "", "\"'\\")


def candidates(host: str) -> Condition:
    """Spares fetching most rows. A name that the shell puts together (`pve$i`) is found by the program."""
    shells = {tool for assistant in ASSISTANTS.values() for tool in assistant.wire.shell_tools()}
    return mentioning(sorted(shells), [_literal_part(host), *_REMOTE_PROGRAMS])


def reaches(row: Row, host: str) -> bool:
    assistant = ASSISTANTS.get(row["assistant"])
    run = assistant and assistant.wire.action_of(row["tool_name"] or "", input_in(row["request"]), "/")
    return isinstance(run, Run) and _may_name(run.command, host) and reaches_host(run.command, host)


def _may_name(command: str, host: str) -> bool:
    """Spares reading the plain commands for other hosts."""
    return _literal_part(host) in command.translate(_QUOTING).lower() or bool(_ASSEMBLING.search(command))


def _literal_part(host: str) -> str:
    return max(re.split(r"[^a-z0-9.-]", host.lower()), key=len)
