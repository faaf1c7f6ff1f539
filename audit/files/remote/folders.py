"""In which folders a command on another machine may run, and what the reader's stand-ins for them mean there."""

import re
from collections.abc import Iterator, Mapping

from audit.files.remote.machine import Anchor
from audit.files.remote.routes import wrappers_around
from audit.model.command import REMOTE_HOME, SOME_FOLDER, Command, Reading, is_known
from audit.shell.effects import Effect
from audit.shell.options import split
from audit.shell.valued_options import VALUED
from storage.route import Route

Anchors = Mapping[str, Anchor]  # what the reader's stand-ins for folders mean at a place

_CONDITIONAL_CD = r"(&&|\|\||\b(then|else|do)|\))[\s{(]*(cd|pushd)\b"
_OTHER_LOGINS = frozenset({"sudo", "su", "runuser", "doas", "pkexec", "run0", "systemd-run"})


def may_skip_cd(line: str) -> bool:
    return bool(re.search(_CONDITIONAL_CD, line))


def fallbacks_of(command: Command, effect: Effect, reading: Reading, line: str) -> tuple[str, ...]:
    """None where only `&&` follows the first `cd`, since nothing runs after one that fails."""
    first = re.search(r"\b(cd|pushd)\b", line)
    is_chained = not first or not re.search(r"[;\n]|\|\||(?<![&>])&(?![&>])", line[first.start() :].rstrip())
    if command.is_local or effect.word.startswith("/") or (is_chained and "||" not in line):
        return ()
    folders = (each.cwd for each in _moves_elsewhere(reading) if each.place.machine == command.place.machine)
    return tuple(folder for folder in dict.fromkeys(folders) if folder != command.cwd)


def anchors_of(command: Command, effect: Effect, route: Route, reading: Reading, line: str) -> Anchors:
    """The reader has one stand-in for every home folder, and one for a guest's first folder and for any other."""
    anchors: dict[str, Anchor] = {}
    is_guest = any(hop.kind != "sudo" for hop in route[1:])
    logins = [each for each in wrappers_around(command.place) if each.program in _OTHER_LOGINS]
    logins = [each for each in logins if each.place.machine == command.place.machine and not effect.is_elsewhere]
    if not re.search(r"""/home/["'\\]*[$`]""", line):
        if not is_guest and all(_keeps_the_home(each, effect.word) for each in logins):
            anchors[REMOTE_HOME] = "start"
        elif not logins:
            anchors[REMOTE_HOME] = "home"
    if is_guest and all(is_known(word) and word != "-" for each in _moves_elsewhere(reading) for word in each.args):
        anchors[SOME_FOLDER] = "start"
    return anchors


def _moves_elsewhere(reading: Reading) -> Iterator[Command]:
    return (each for each in reading.commands if each.program in ("cd", "pushd") and not each.is_local)


def _keeps_the_home(login: Command, word: str) -> bool:
    """Whether `~` and the first folder still mean the home of who logged in."""
    if login.program != "sudo" or split(login.args, VALUED["sudo"], options_end_at=0).has("-i --login"):
        return False
    is_expanded_outside = REMOTE_HOME not in word or any(REMOTE_HOME in each for each in login.args)
    return is_expanded_outside and not any(re.search(r"\bcd\s*($|[;&|~]|\"?\$\{?HOME)", each) for each in login.args)
