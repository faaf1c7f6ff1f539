"""The search whose results a command on another machine works on. It is never run: all that it may find is meant."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from msgspec.structs import replace

from audit.model.command import SOMETHING, UNKNOWN, Command, Reading
from audit.shell.effects import Effect
from audit.shell.find import read_find
from audit.shell.options import Arguments, split

_GREPS = ("grep", "egrep", "fgrep")
_GREP_VALUED = (
    "-e -f -m -A -B -C -d -D --regexp --file --max-count --include --exclude --exclude-dir --exclude-from "
    "--directories --devices --binary-files --after-context --before-context --context"
)
_LISTING = "-l -L --files-with-matches --files-without-match"
_PATTERNS = "-e -f --regexp --file"
_SELECTING = frozenset("-v -i -E -F -w -x -z -u".split())  # with these, a filter only leaves out lines
_KEPT_OUTPUT = r"""=["'\\(]*\$\("""  # in a variable, which the reader cannot tell from any other
_FILTERS = {"sort": 0, "uniq": 0, **dict.fromkeys(_GREPS, 1)}  # each with its number of operands


def search_behind(command: Command, effect: Effect, reading: Reading, line: str) -> Command | None:
    """As a command of `find`."""
    if effect.redirect or effect.copy:
        return None
    if command.program == "find":
        return command
    if effect.word == UNKNOWN and re.search(_KEPT_OUTPUT, line):
        return None
    if effect.word in (SOMETHING, UNKNOWN):
        grep = _feeding_grep(command, effect.word, reading)
        return grep and _as_find(grep, reading)
    return _feeding_find(command, [effect.word], reading)


def _feeding_find(command: Command, words: Iterable[str], reading: Reading) -> Command | None:
    if not (command.place.parent and command.place.parent.program in ("find", "xargs")):
        return None
    there = (each for each in reading.commands if each.place.machine == command.place.machine)
    return next((each for each in there if each.program == "find" and {*words} <= {*read_find(each).found}), None)


def _feeding_grep(command: Command, word: str, reading: Reading) -> Command | None:
    """Of `grep -l … | xargs COMMAND` or `COMMAND $(grep -l …)`."""
    xargs = next((each for each in _wrappers_there(command) if each.program == "xargs"), None)
    is_piped = xargs and xargs.stdin == UNKNOWN and not {"-a", "--arg-file"}.intersection(xargs.args)
    if command.args.count(word) > 1 or (word == SOMETHING and not is_piped):
        return None
    grep = next((each for each in _before(xargs or command, reading) if not _only_selects(each)), None)
    if not grep or grep.program not in _GREPS or grep.place.machine != command.place.machine:
        return None
    is_received = word == SOMETHING or grep.place.way.count("$(…)") > command.place.way.count("$(…)")
    return grep if is_received and _arguments(grep).has(_LISTING) else None


def _wrappers_there(command: Command) -> Iterator[Command]:
    wrapper = command.place.parent
    while wrapper and wrapper.place.machine == command.place.machine:
        yield wrapper
        wrapper = wrapper.place.parent


def _before(command: Command, reading: Reading) -> Iterator[Command]:
    """The nearest first, and no wrappers."""
    wrappers = reading.wrapper_ids()
    earlier = list(takewhile(lambda each: each is not command, reading.commands))
    return (each for each in reversed(earlier) if id(each) not in wrappers)


def _only_selects(command: Command) -> bool:
    given = split(command.args)
    is_plain = len(given.operands) == _FILTERS.get(command.program) and given.options.keys() <= _SELECTING
    return is_plain and command.stdin == UNKNOWN


def _arguments(grep: Command) -> Arguments:
    return split(grep.args, _GREP_VALUED)


def _as_find(grep: Command, reading: Reading) -> Command | None:
    given = _arguments(grep)
    starts = given.operands if given.has(_PATTERNS) else given.operands[1:]
    if starts and (find := _feeding_find(grep, starts, reading)):
        return find
    links = "-L" if given.has("-R --dereference-recursive") else "-H"
    names = given.values("--include")
    is_by_name = len(names) == 1 and not given.has("--exclude --exclude-from")  # the first of these sets the default
    tests = ("-name", *names) if is_by_name else ()
    return replace(grep, program="find", words=("find", links, *starts, *tests))
