"""The command that is registered with each assistant."""

import os
import sys
from functools import cache
from pathlib import Path

import msgspec

from audit.assistants.registry import DEFAULT
from audit.model.assistant import HEAD_START_OPTION, OUR_MARK, Assistant
from audit.system import machine
from audit.system.home import Home

CODE_FOLDER = Path(__file__).parent

# A script would be compiled on every call, and Python exits with 2, which blocks, when a script is missing.
_BOOT = f"import sys;sys.path[:0]=sys.argv[1:3];import launcher;launcher.main(){OUR_MARK}"
# The folders are each account's own, in its home as the system names it. No variable moves them.
_SYSTEM_BOOT = (
    "import sys,pwd,posix;sys.path[:0]=sys.argv[1:3];import launcher;home=pwd.getpwuid(posix.getuid()).pw_dir;"
    "sys.argv[2:4]=home+'/{}',home+'/{}';launcher.main()".format(*Home.of_account(""))
    + OUR_MARK
)


def command(home: Home, assistant: Assistant, event: str) -> list[str]:
    """What one release has registered must work with the next."""
    head_start = [f"{HEAD_START_OPTION}{home.bytecode}"] if sys.platform == "linux" else []
    return [interpreter(), "-IS", *head_start, "-c", _BOOT, *_arguments(home, assistant, event)]


def system_command(assistant: Assistant, event: str) -> list[str]:
    """The same for all accounts."""
    arguments = _arguments(Home(machine.FOLDER, machine.FOLDER), assistant, event)
    return [interpreter(), "-IS", "-c", _SYSTEM_BOOT, *arguments]


def _arguments(home: Home, assistant: Assistant, event: str) -> list[str]:
    packages = Path(msgspec.__file__).parent.parent
    places = [CODE_FOLDER, home.data, home.config, sys.executable, packages]
    hook = event if assistant is DEFAULT else f"{assistant.name}:{event}"
    return [*map(str, places), hook]


@cache
def interpreter() -> str:
    """The Python that our virtual environment links to: it is still there to explain when we are removed."""
    path = sys.executable
    while sys.prefix != sys.base_prefix and Path(path).is_relative_to(sys.prefix) and os.path.islink(path):
        path = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))
    return path
