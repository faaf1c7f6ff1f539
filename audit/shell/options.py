"""Telling a program's options from its operands."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, takewhile

from msgspec import Struct

from audit.model.command import Command, once_per_command
from audit.shell.valued_options import VALUED

_H_IS_NO_HELP = ("shutdown", "reboot", "halt", "poweroff", "df", "du", "free", "ls", "sort", "w")
LOOKING = frozenset("get list ls show describe explain help log logs grep diff search status info commit".split())
_MAX_READINGS = 6


class Arguments(Struct):
    options: dict[str, list[str]]  # each with the values that it was given
    operands: list[str]
    doubtful: dict[int, str] = {}  # the operands, by index, that may be the value of this unlisted option before them

    def has(self, names: str) -> bool:
        """Whether any of these, separated by spaces, was given."""
        return bool(self.options) and not self.options.keys().isdisjoint(names.split())

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.options.get(name, ())] if self.options else []

    def value(self, names: str) -> str | None:
        return next(reversed(self.values(names)), None) if self.options else None


def split(args: Sequence[str], valued: str = "", *, options_end_at: int | None = None) -> Arguments:
    """As getopt does. `valued` names the options that take a value, and `-x?` one whose value must be attached.

    Options may stand anywhere before `--`, or only before the operand with the index `options_end_at`.
    """
    takes_value, found, words = _names(valued), Arguments({}, []), iter(args)
    unlisted = ""
    for word in words:
        if word == "--":
            break
        before, unlisted = unlisted, ""
        if len(word) < 2 or word[0] != "-":
            if before:
                found.doubtful[len(found.operands)] = before
            found.operands.append(word)
            if options_end_at is not None and len(found.operands) > options_end_at:
                break
        elif word[1] == "-" or word.partition("=")[0] in takes_value or (word[2:] and f"{word}?" in takes_value):
            name, equals, value = word.partition("=")
            values = found.options.setdefault(name, [])
            if equals or name in takes_value:
                values.append(value if equals else next(words, ""))
            elif f"{name}?" not in takes_value:
                unlisted = name
        else:
            unlisted = _note_letters(word, words, takes_value, found)
    found.operands += words
    return found


def _note_letters(word: str, rest: Iterator[str], takes_value: frozenset[str], found: Arguments) -> str:
    """Of a word such as `-rf`. Returns the last option, unless its value is settled."""
    for position, letter in enumerate(word[1:], 2):
        name = f"-{letter}"
        values = found.options.setdefault(name, [])
        if name in takes_value:
            values.append(word[position:] or next(rest, ""))
            return ""
        if f"{name}?" in takes_value or (letter.isupper() and "=" in word):  # as in -Dname=value
            values.append(word[position:])
            return ""
    return "" if "=" in word else f"-{word[-1]}"


def splits(args: Sequence[str], valued: str, options_end_at: int | None) -> Iterator[Arguments]:
    """By the manual, and then as if one unlisted option after the other took a value."""
    for _ in range(_MAX_READINGS):
        yield (given := split(args, valued, options_end_at=options_end_at))
        if not given.doubtful or given.operands[min(given.doubtful)] in LOOKING:
            return
        valued += f" {given.doubtful[min(given.doubtful)]}"


def leads_with(given: Arguments, tests: Sequence[Callable[[str], bool]]) -> bool:
    """Whether the first operands pass these tests, in any reading of the unlisted options."""
    passed = {0}  # how many of the tests, in each reading
    for at, word in enumerate(given.operands):
        if len(tests) in passed or not passed:
            break
        as_a_value = passed if at in given.doubtful and word not in LOOKING else set()
        passed = as_a_value | {count + 1 for count in passed if tests[count](word)}
    return len(tests) in passed


def operand_readings(given: Arguments) -> list[list[str]]:
    """All of them, and those that remain if unlisted options take values."""
    if not given.doubtful:
        return [given.operands]
    left_out = [*({at} for at in islice(given.doubtful, _MAX_READINGS)), set(given.doubtful)]
    return [[word for at, word in enumerate(given.operands) if at not in values] for values in [set(), *left_out]]


def spelled_in_full(args: Sequence[str], long_options: str) -> list[str]:
    """GNU's programs take any start of a long option that fits only one of them."""
    words = list(args)
    if not long_options:
        return words
    for at, word in enumerate(takewhile(lambda each: each != "--", args)):
        name, equals, value = word.partition("=")
        fitting = [option for option in _names(long_options) if option.startswith(name)] if name[:2] == "--" else []
        if len(fitting) == 1:
            words[at] = fitting[0] + equals + value
    return words


@once_per_command
def arguments_of(command: Command) -> Arguments:
    """Split by the program's manual. Subcommands are the first operands."""
    name, leading, rest = subcommand_of(command)
    found = split(rest, VALUED.get(name, ""))
    if not leading.operands:
        return found
    doubtful = {len(leading.operands) + at: option for at, option in found.doubtful.items()}
    return Arguments(leading.options | found.options, leading.operands + found.operands, doubtful)


@once_per_command
def subcommand_of(command: Command) -> tuple[str, Arguments, Sequence[str]]:
    """The longest name that has a manual, such as `docker compose exec`; the words up to it; and those after it."""
    name, leading = command.program, Arguments({}, [])
    rest: Sequence[str] = command.args
    while name in _with_subcommands():
        for found in splits(rest, VALUED.get(name, ""), 0):
            longer = f"{name} {found.operands[0]}" if found.operands else ""
            if longer in VALUED or longer in _with_subcommands():
                break
        else:
            break
        leading.options |= found.options
        leading.operands.append(found.operands[0])
        name, rest = longer, found.operands[1:]
    return name, leading, rest


@lru_cache(maxsize=1024)
def _names(valued: str) -> frozenset[str]:
    return frozenset(valued.split())


@cache
def _with_subcommands() -> frozenset[str]:
    return frozenset(name[:end] for name in VALUED for end, char in enumerate(name) if char == " ")


@once_per_command
def only_informs(command: Command) -> bool:
    """Help, a version or a simulation, in the spellings that programs share."""
    if command.args in (("-h",), ("-V",), ("/?",)):
        return command.args != ("-h",) or command.program not in _H_IS_NO_HELP
    given = arguments_of(command)
    if given.has("--dry-run --dryrun"):
        return given.value("--dry-run") not in ("false", "none", "0")
    shared = ("-help", "-whatif", "-whatif:$true", "-?")
    return given.has("--help --version") or any(word.lower() in shared for word in command.args)


def without_leading(word: str, words: Sequence[str]) -> Sequence[str]:
    return words[1:] if words and words[0] == word else words
