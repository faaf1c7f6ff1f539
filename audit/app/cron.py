"""The cron entry that ships the journal. The user's other entries stay as they are, byte for byte."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from zlib import crc32

from audit.assistants.registry import ASSISTANTS
from audit.system.home import Home, own_program
from audit.system.programs import Finished, Program
from storage.errors import Failure

EVERY_FIVE_MINUTES = "*/5 * * * *"
_NO_TABLE_YET = rb"(?is)\s*$|.*(no crontab|no such file)"


def entry(home: Home) -> str:
    """Cron has no environment to speak of, so the places are built in. The server's password never is."""
    places = {"XDG_DATA_HOME": home.data.parent, "XDG_CONFIG_HOME": home.config.parent}
    if home.data == home.config:
        places = {"AUDIT_HOME": home.data}
    for assistant in ASSISTANTS.values():
        places |= assistant.setup.environment()
    beside_python = own_program()
    program = beside_python if beside_python.exists() else Path(sys.argv[0]).absolute()
    words = [*(f"{name}={quoted(place)}" for name, place in places.items()), quoted(program)]
    return f"{EVERY_FIVE_MINUTES} {' '.join(words)} sync {_mark(home)}"


def set_entry(home: Home, line: str | None) -> bool:
    """Makes it this journal's only entry; None removes them. Returns whether that changed anything."""
    listed = _crontab("-l")
    if listed.code and (listed.stdout or not re.match(_NO_TABLE_YET, listed.stderr)):
        raise _failure(listed)
    lines = listed.stdout.removesuffix(b"\n").split(b"\n") if listed.stdout else []
    ours = [each for each in lines if each.rstrip().endswith(_mark(home).encode())]
    wanted = [os.fsencode(line)] if line else []
    if ours == wanted:
        return False
    table = [each for each in lines if each not in ours] + wanted
    if (written := _crontab("-", b"".join(each + b"\n" for each in table))).code:
        raise _failure(written)
    return True


def _mark(home: Home) -> str:
    return f"# hook-audit {crc32(bytes(home.data)):08x}"


def quoted(path: Path) -> str:
    """To cron, `%` ends the command. Its backslash stands outside the quotes, where a shell drops it too."""
    if "\n" in str(path):
        raise Failure(f"cron cannot take the line break in {str(path)!r}; rename that folder")
    return "\\%".join(map(shlex.quote, str(path).split("%")))


def _crontab(argument: str, table: bytes = b"") -> Finished:
    if not (program := shutil.which("crontab")):
        raise Failure("there is no `crontab` on the PATH; install cron, or run `audit sync --watch` as a service")
    outcome = Program([program, argument], 30, env=os.environ | {"LC_ALL": "C"}, stdin=table).outcome()
    if outcome.code is None:
        raise Failure("`crontab` did not answer; try it by hand")
    return outcome


def _failure(done: Finished) -> Failure:
    said = " ".join(done.err.split())
    return Failure(f"`crontab` failed ({said}), and nothing was changed; check that this user may use cron")
