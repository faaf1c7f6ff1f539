"""The commands that change the shell itself."""

from collections.abc import Callable, Iterator, Sequence

from audit.model.command import SOME_FOLDER, SOMETHING, UNKNOWN, Command, absolute, emptied, is_known
from audit.shell.options import split
from audit.shell.outputs import printf
from audit.shell.state import Shell
from audit.shell.syntax import Parameter, Word

_MAX_PATH_CHARS = 500
_NEEDS_A_VALUE = ("-n", "-z", "-d", "-e", "-f", "-b", "-w")


def tested_names(words: Sequence[Word]) -> Iterator[str]:
    """The variables that a test proves to hold something, as in `[ -n "$dir" ]`, `[ "$dir" ]` or `[ "$a" != "" ]`."""
    for before, word, after in zip(["[", *words], words, [*words[1:], "]"], strict=False):
        is_tested = before in _NEEDS_A_VALUE or (before in ("[", "test") and after in ("]", "=", "==", "!="))
        if is_tested and len(word) == 1 and isinstance(word[0], Parameter):
            yield word[0].name


def _cd(command: Command, shell: Shell) -> None:
    operands = split(command.args).operands
    target = operands[0] if operands else shell.home
    if target == "-":
        target = (shell.variables.get("OLDPWD") and shell.text("OLDPWD")) or SOME_FOLDER
    shell.variables["OLDPWD"] = shell.cwd
    if not is_known(target[:1]):  # deep enough for `..`; if the value is empty, `cd` goes home or below the root
        target = "/".join(["" if emptied(target) else shell.home, target[0], target[0], target])
    path = absolute(target, shell.cwd)
    shell.cwd = path if len(path) <= _MAX_PATH_CHARS else SOME_FOLDER


def _pushd(command: Command, shell: Shell) -> None:
    shell.variables["DIRSTACK"] = [shell.cwd, *shell.variables.get("DIRSTACK", ())[:100]]
    _cd(command, shell)


def _popd(_: Command, shell: Shell) -> None:
    shell.cwd, *shell.variables["DIRSTACK"] = list(shell.variables.get("DIRSTACK") or [shell.cwd])


def _set(command: Command, shell: Shell) -> None:
    given = split([word.replace("+", "-+", 1) if word[:1] == "+" else word for word in command.args], "-o")
    switches_on = not given.has("-+")
    if given.has("-u") or "nounset" in given.values("-o"):
        shell.stops_at_unset = switches_on
    if given.has("-e") or "errexit" in given.values("-o"):
        shell.stops_at_errors = switches_on
    if switches_on and (given.has("-a") or "allexport" in given.values("-o")):
        shell.exported = shell.variables
    if given.operands or "--" in command.args:
        shell.arguments = given.operands


def _shift(command: Command, shell: Shell) -> None:
    count = "".join(command.args[:1])
    shell.arguments = shell.arguments[int(count) if count in tuple("123456789") else 1 :]


def _unset(command: Command, shell: Shell) -> None:
    for name in split(command.args).operands:
        shell.assign(name, "")


def _export(command: Command, shell: Shell) -> None:
    for word in split(command.args).operands:
        name, equals, value = word.partition("=")
        shell.assign(name, value if equals else shell.text(name), export=True)


def _read(command: Command, shell: Shell) -> None:
    given = split(command.args, "-a -d -n -N -p -t -u")
    names = given.operands or given.values("-a") or ["REPLY"]
    line = command.stdin.partition((given.value("-d") or "\0")[0] if given.has("-d") else "\n")[0]
    values = line.split(None, len(names) - 1) if command.program == "read" and not given.has("-a -u") else []
    for number, name in enumerate(names):
        shell.assign(name, values[number] if number < len(values) else UNKNOWN)


def _printf(command: Command, shell: Shell) -> None:
    if command.args[:1] == ("-v",) and len(command.args) > 2:
        shell.assign(command.args[1], printf(command.args[2:]))


BUILTINS: dict[str, Callable[[Command, Shell], None]] = {
    **dict.fromkeys(("cd", "set-location"), _cd),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    "getopts": lambda command, shell: shell.assign("".join(command.args[1:2]), SOMETHING),
    "pushd": _pushd,
    "popd": _popd,
    "set": _set,
    "shift": _shift,
    "unset": _unset,
    "export": _export,
    "printf": _printf,
}
