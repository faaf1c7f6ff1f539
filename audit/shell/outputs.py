"""What a command prints, as far as its words tell. It may become another command's argument, or a script."""

import posixpath
import re
import shlex
from collections.abc import Callable
from itertools import takewhile

from audit.model.command import EVERY_ONE, MAX_CHARS, SOMETHING, UNKNOWN, Command, Glob, is_known
from audit.shell.braces import counted
from audit.shell.encodings import output_of_base64, output_of_iconv
from audit.shell.find import read_find
from audit.shell.options import arguments_of, without_leading
from audit.shell.scanner import unescape

_REMOVING_RETURNS = ((), ("-d", r"\r"), (r"s/\r$//",), (r"s/\r//",), (r"s/\r//g",))
_LISTING_CONTAINERS = (("container", "ls"), ("container", "list"), ("service", "ls"))
_LISTING = rf"[a-z]+/{SOMETHING}|/[^\s*]*+(?<!/)\*\S*+|/[^\s*]*+\*\S++"  # of a cluster's objects, or a glob's files
_CONVERSIONS: dict[str, Callable[[str], str]] = {"b": unescape, "q": shlex.quote}


def output_of(command: Command) -> str:
    printer = _PRINTERS.get(command.program)
    return printer(command) if printer else UNKNOWN


def _echo(command: Command) -> str:
    options = list(takewhile(re.compile(r"-[neE]+").fullmatch, command.args))
    text, flags = " ".join(command.args[len(options) :]), "".join(options)
    printed = unescape(text) if "e" in flags else text
    return printed if "n" in flags else f"{printed}\n"


def printf(args: tuple[str, ...]) -> str:
    template, *values = without_leading("--", args) or ("",)
    pieces = re.split(r"(%[-+ #0-9.]*[a-zA-Z%])", unescape(template))
    slots = sum(piece != "%%" for piece in pieces[1::2])
    rounds = max(1, -(-len(values) // slots)) if slots else 1
    if rounds * len(template) > MAX_CHARS:
        return UNKNOWN
    rest = iter(values)

    def filled(slot: str) -> str:
        return "%" if slot == "%%" else _CONVERSIONS.get(slot[-1], str)(next(rest, ""))

    return "".join(filled(piece) if odd % 2 else piece for _ in range(rounds) for odd, piece in enumerate(pieces))


def _without_returns(command: Command) -> str:
    """The text as it came, where only Windows' line ends are taken out."""
    return command.stdin if command.stdin and command.args in _REMOVING_RETURNS else UNKNOWN


def _seq(command: Command) -> str:
    if len(command.args) > 2 or not re.fullmatch(r"[0-9]{1,9}( [0-9]{1,9})?", " ".join(command.args)):
        return SOMETHING
    first, last = ("1", *command.args)[-2:]
    return "\n".join(counted(int(first), int(last)))


def _ls(command: Command) -> str:
    """A glob stands for the names, where it has the same ones."""
    given = arguments_of(command)
    if given.options.keys() <= {"-1", "-a", "-A", "-d"} and given.has("-d") == bool(given.operands):
        return "\n".join(given.operands) or "*"
    is_of_files = len(given.operands) == 1 and isinstance(given.operands[0], Glob) and not given.has("-l")
    return given.operands[0] if is_of_files else UNKNOWN


def _containers(command: Command) -> str:
    given = arguments_of(command)
    lists = given.operands[:1] == ["ps"] or tuple(given.operands[:2]) in _LISTING_CONTAINERS
    names_all = given.has("-q --quiet --format") and not given.has("-f --filter -l --latest")
    return EVERY_ONE if lists and names_all else UNKNOWN


def _objects(command: Command) -> str:
    given = arguments_of(command)
    is_by_name = given.operands[:1] == ["get"] and given.value("-o --output") == "name"
    return f"{given.operands[1]}/{SOMETHING}" if is_by_name and len(given.operands) > 1 else UNKNOWN


def _filtered(command: Command) -> str:
    """Some of a listing's lines are still of its kind."""
    return command.stdin if "/" in command.stdin and re.fullmatch(_LISTING, command.stdin) else UNKNOWN


def _keys(command: Command) -> str:
    given = arguments_of(command)
    scans_all = given.has("--scan") and given.operands in ([], ["*"]) and given.value("--pattern") in (None, "*")
    return EVERY_ONE if scans_all or [word.lower() for word in given.operands] == ["keys", "*"] else UNKNOWN


def _selected(command: Command) -> str:
    """The text that each row starts with, as in `SELECT 'DROP TABLE ' || name`. So are statements made for a client."""
    return _lines_starting(r"(?i)\bselect\s++(?:(?:concat|format)\s*+\(\s*+)?'([^']*+)", command)


def _dump(command: Command) -> str:
    """What a dump starts with, which decides what it does to the database that it is piped into."""
    given = arguments_of(command)
    if "pg_" in command.program:
        drops = given.has("-c --clean")
    else:
        drops = not given.has("-t --no-create-info --skip-add-drop-table")
    return f"DROP TABLE {SOMETHING};" if drops else UNKNOWN


def _awk(command: Command) -> str:
    """The text that each line starts with, as in `{print "qm destroy " $1}`. So are scripts made for a shell."""
    return _lines_starting(r'\bprintf?[ (]*+"([^"\\%]*+)', command)


def _sed(command: Command) -> str:
    """The same, as in `s/^/qm destroy /` or `s/.*/qm destroy &/`."""
    if command.args in _REMOVING_RETURNS:
        return _without_returns(command)
    replacing_the_start = r"(?:^|[ ;])s[/|#](?:\^|\^?\\?\(?\.[*+]\\?\)?\$?)[/|#]([^/|#&\\]*+)"
    return _lines_starting(replacing_the_start, command)


def _lines_starting(pattern: str, command: Command) -> str:
    found = re.search(pattern, " ".join(command.args))
    return found[1] + SOMETHING if found and " " in found[1] else UNKNOWN


def _of_operand(derive: Callable[[Command, str], str]) -> Callable[[Command], str]:
    def printer(command: Command) -> str:
        operands = arguments_of(command).operands
        return derive(command, operands[0]) if operands else UNKNOWN

    return printer


def _dirname(_: Command, path: str) -> str:
    if folder := posixpath.dirname(path.rstrip("/")):
        return folder
    if path[:1] == "/":
        return "/"
    return "." if is_known(path) else SOMETHING


def _basename(command: Command, path: str) -> str:
    return posixpath.basename(path.rstrip("/")).removesuffix("".join(command.args[1:2])).replace(UNKNOWN, SOMETHING)


_PRINTERS: dict[str, Callable[[Command], str]] = {
    **dict.fromkeys(("echo", "write-output"), _echo),
    **dict.fromkeys(("tee", "sort", "uniq", "envsubst"), lambda command: command.stdin or UNKNOWN),
    **dict.fromkeys(("date", "whoami", "id", "hostname", "uname", "nproc", "uuidgen"), lambda _: SOMETHING),
    **dict.fromkeys(("realpath", "readlink"), _of_operand(Command.path)),
    **dict.fromkeys(("which", "command"), _of_operand(lambda _, name: f"/usr/bin/{name}")),
    **dict.fromkeys(("", "true", ":", "chmod", "mkdir", "sleep"), lambda _: ""),
    **dict.fromkeys(("awk", "gawk", "mawk"), _awk),
    **dict.fromkeys(("docker", "podman", "nerdctl"), _containers),
    **dict.fromkeys(("redis-cli", "valkey-cli"), _keys),
    **dict.fromkeys(("mysqldump", "mariadb-dump", "pg_dump", "pg_dumpall"), _dump),
    **dict.fromkeys(("kubectl", "oc"), _objects),
    **dict.fromkeys(("grep", "head", "tail"), _filtered),
    **dict.fromkeys(("psql", "mysql", "mariadb"), _selected),
    "sed": _sed,
    "ls": _ls,
    "printf": lambda command: printf(command.args),
    "pwd": lambda command: command.cwd,
    "mktemp": lambda _: f"/tmp/tmp.{SOMETHING}",
    "find": lambda command: "\n".join(read_find(command).found),
    "dirname": _of_operand(_dirname),
    "basename": _of_operand(_basename),
    "base64": output_of_base64,
    "iconv": output_of_iconv,
    **dict.fromkeys(("tr", "dos2unix"), _without_returns),
    "seq": _seq,
}
