"""The form of a built-in rule about commands."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from audit.config.guard import CallPattern
from audit.guard.matching import matches_arguments
from audit.model.command import Command, Redirect

# For what a pattern cannot say. It gets the home folder, and gives each operand that offends.
Test = Callable[[Command, str], Iterable[str]]
# The program, subcommand, args and unless of a `CallPattern`, which is built only for a program that is run.
Row = tuple[str, str, tuple[str, ...], str]

_NARROWED = ("rm", "tee", "shred")


class Rule(Struct, frozen=True):
    id: str
    does: str  # completes the sentence "The command ..."
    rows: list[Row]
    test: Test | None = None
    decision: Literal["ask", "deny"] | None = None  # where it is not its group's
    advice: str = ""  # how to do without the question

    def also(self, rows: list[Row], test: Test | None = None) -> "Rule":
        """The same rule about other commands."""
        return replace(self, rows=rows, test=test)

    def offences(self, pattern: CallPattern, command: Command, home: str) -> Iterator[Command]:
        """A command of the pattern's program, once for each operand that offends: an exception lifts only its own."""
        operands = list(self.test(command, home)) if self.test else None
        if operands == [] or not matches_arguments(pattern, command):
            return
        if operands and command.program in _NARROWED:
            yield from (narrowed(command, operand) for operand in operands)
        else:
            yield command


def narrowed(command: Command, offender: str | Redirect) -> Command:
    """Without the other files that it removes or writes."""
    if isinstance(offender, Redirect):
        return replace(command, redirects=(offender,))
    if command.program not in _NARROWED:
        return command
    options = [word for word in command.words[1:9] if word[:1] == "-"]
    return replace(command, words=(command.words[0], *options, offender))


def call(program: str, subcommand: str = "", *args: str, unless: str = "") -> Row:
    return program, subcommand, args, unless
