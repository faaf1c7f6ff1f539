"""Whether a person sits at the Gemini CLI that started a hook. No payload says so."""

import os
import re
from pathlib import Path

from audit.model.assistant import Env

PID_VARIABLE = "HOOK_AUDIT_CLIENT"  # set by the registered command

_UNATTENDED_OPTION = rb"(?s)-[a-z]*p.*|--prompt(=.*)?|--(experimental-)?acp.*"
_UNATTENDED_VARIABLES = ("CI", "GITHUB_ACTIONS")


def is_attended(env: Env) -> bool:
    """False wherever it cannot be told: with nobody to answer it, a question hangs the client."""
    pid = env.get(PID_VARIABLE, "")
    if not pid.isdigit() or any(map(env.get, _UNATTENDED_VARIABLES)):
        return False
    try:
        words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
        streams = [os.readlink(f"/proc/{pid}/fd/{number}") for number in (0, 1)]
    except OSError:
        return False
    is_the_client = any(b"gemini" in word for word in words)
    has_terminal = all(stream.startswith(("/dev/pts/", "/dev/tty")) for stream in streams)
    return is_the_client and has_terminal and not any(re.fullmatch(_UNATTENDED_OPTION, word) for word in words)
