"""The command that is registered with Claude Code."""

import os
import sys
from pathlib import Path

import orjson

from audit.claude.settings import Handler
from audit.home import Home

CODE_FOLDER = Path(__file__).parent

# A script would be compiled on every call, and Python exits with 2, which blocks, when a script is missing.
_BOOT = "import sys;sys.path[:0]=sys.argv[1:3];import launcher;launcher.main()#hook-audit"
_SESSION_END_SECONDS = 10  # the client allows 1.5 unless told otherwise


def handler(home: Home, event: str) -> Handler:
    packages = Path(orjson.__file__).parent.parent
    places = [CODE_FOLDER, home.data, home.config, sys.executable, packages]
    entry: Handler = {
        "type": "command",
        "command": _interpreter(),
        "args": ["-IS", "-c", _BOOT, *map(str, places), event],
    }
    return entry | {"timeout": _SESSION_END_SECONDS} if event == "SessionEnd" else entry


def is_ours(entry: Handler) -> bool:
    arguments = entry.get("args")
    return isinstance(arguments, list) and any(str(each).endswith("#hook-audit") for each in arguments)


def _interpreter() -> str:
    """The Python that our virtual environment links to: it is still there to explain when we are removed."""
    path = sys.executable
    while sys.prefix != sys.base_prefix and Path(path).is_relative_to(sys.prefix) and os.path.islink(path):
        path = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))
    return path
