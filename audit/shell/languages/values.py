"""What an expression is worth, as far as literals tell, and the library functions that only compute."""

import posixpath
import re
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from audit.model.command import SOMETHING, Glob
from audit.shell.languages.forms import Function

MAX_LENGTH = 100_000  # of a text or list; a longer one counts as unknown


class Foreign(Struct, frozen=True):
    """Something that the code does not define, by the dotted name that leads to it."""

    name: str


class Closure(Struct, eq=False):
    function: Function
    scope: MutableMapping[str, Any]


class Home(NamedTuple):
    folder: str
    script: str


Value = str | list[Any] | dict[str, Any] | Foreign | Closure
Arguments = Sequence[Value]

NOT_KNOWN = Foreign("?")
NOTHING = Foreign("nothing")  # stands in where a call has no argument
IN_MEMORY = Foreign("memory")


def text(value: Value) -> str:
    return value if isinstance(value, str) else SOMETHING


def words(values: Arguments) -> list[str]:
    """Lists are flattened, and options and callbacks left out."""
    return [text(each) for each in _flattened(values) if not isinstance(each, dict | Closure)]


def _flattened(values: Arguments) -> list[Value]:
    flat: list[Value] = []
    for value in values:
        flat += value if isinstance(value, list) else [value]
    return flat


def options(args: Arguments) -> dict[str, Any]:
    return next((each for each in reversed(args) if isinstance(each, dict)), {})


def joined(values: Arguments, between: str = "") -> Value:
    if sum(len(each) + len(between) for each in values if isinstance(each, str | list)) > MAX_LENGTH:
        return NOT_KNOWN
    if not between and any(isinstance(each, list) for each in values):
        return _flattened(values)
    return between.join(map(text, values))


def _first(args: Arguments, _: Home) -> Value:
    return args[0]


def _path(args: Arguments, _: Home) -> Value:
    """An absolute part starts anew."""
    parts = words(args)
    start = max((at for at, part in enumerate(parts) if part[:1] == "/"), default=0)
    return joined(parts[start:], "/")


def _expanded(args: Arguments, home: Home) -> Value:
    path = text(args[0])
    return home.folder + path[1:] if path == "~" or path.startswith("~/") else path


def _variable(args: Arguments, home: Home) -> Value:
    """Of the environment. A default is what it holds unless somebody says otherwise."""
    return home.folder if args[0] == "HOME" else (*args, NOT_KNOWN)[1]


def _filled(template: Value, slot: str, values: Arguments) -> Value:
    named, rest = options(values), iter(words(values))
    pieces = re.split(slot, text(template))
    for at in range(1, len(pieces), 2):
        pieces[at] = text(named.get(pieces[at], NOT_KNOWN)) if pieces[at] else next(rest, SOMETHING)
    return joined(pieces)


def _glued(args: Arguments, _: Home) -> Value:
    """Languages differ in which comes first."""
    items = next((each for each in args if isinstance(each, list)), None)
    between = next((each for each in args if isinstance(each, str)), ",")
    return NOT_KNOWN if items is None else joined(words([items]), between)


def _split(args: Arguments, _: Home) -> Value:
    between = args[1] if len(args) > 1 and isinstance(args[1], str) else None
    return text(args[0]).split(between or None)


def _shell_words(args: Arguments, _: Home) -> Value:
    return ["sh", "-c", text(args[0])]


def _quoted(args: Arguments, _: Home) -> Value:
    return "'" + text(args[0]).replace("'", "'\\''") + "'" if len(text(args[0])) < MAX_LENGTH else NOT_KNOWN


def _appended(args: Arguments, _: Home) -> Value:
    if isinstance(args[0], list) and len(args[0]) + len(more := words(args[1:])) < MAX_LENGTH:
        args[0].extend(more)
    return args[0]


def _module(args: Arguments, _: Home) -> Value:
    return Foreign(module_name(text(args[0])))


def module_name(written: str) -> str:
    return written.removeprefix("node:").replace("/", ".")


# By dotted name. A method of a text or list is `text.…` or `list.…`, and gets it as its first argument.
COMPUTING: dict[str, Callable[[Arguments, Home], Value]] = {
    r"str|String|list|tuple|sorted|trim|realpath|(sqlalchemy\.(sql\.)?)?text|textwrap\.dedent|DB\.raw|os\.fspath"
    r"|(psycopg2?\.)?sql\.SQL|os\.path\.(abspath|realpath|normpath)|path\.normalize|util\.promisify"
    r"|text\.([lr]?strip|trim|resolve|absolute|as_posix|encode|toString|to_s|freeze|chomp|squish)": _first,
    r"(pathlib\.)?(Pure|Posix)?Path|os\.path\.join|text\.joinpath|path\.resolve|Pathname(\.new)?|/": _path,
    r"path\.join|File\.join": lambda args, _: joined(words(args), "/"),
    r"os\.path\.dirname|(path\.|File\.)?dirname": lambda args, _: posixpath.dirname(text(args[0])) or ".",
    r"os\.path\.expanduser|text\.expanduser|File\.expand_path": _expanded,
    r"(pathlib\.)?Path\.home|os\.homedir|Dir\.home": lambda _, home: home.folder,
    r"(os\.)?getenv|os\.environ\.get|ENV\.fetch": _variable,
    r"tempfile\.(mkdtemp|TemporaryDirectory)|fs\.(promises\.)?mkdtemp(Sync)?|Dir\.mktmpdir": lambda *_: (
        f"/tmp/{SOMETHING}"
    ),
    r"tempfile\.gettempdir|os\.tmpdir|sys_get_temp_dir": lambda *_: "/tmp",
    r"(glob\.i?|Dir\.)?glob": lambda args, _: [Glob(text(args[0]))],
    r"text\.(iterdir|children)|os\.scandir": lambda args, _: [Glob(f"{text(args[0])}/*")],
    r"text\.r?glob": lambda args, _: [Glob("/".join(words(args)[:2]))],
    r"os\.listdir|fs\.readdirSync|Dir\.children": lambda *_: ["*"],
    r"%|sprintf|format": lambda args, _: _filled(args[0], r"%(?:\((\w+)\))?[sd]", args[1:]),
    r"text\.format": lambda args, _: _filled(args[0], r"\{\d*(\w*)[^{}]{0,20}\}", args[1:]),
    r"(text|list)\.join|implode|join": _glued,
    r"text\.split": _split,
    r"shlex\.split": _shell_words,
    r"shlex\.quote|escapeshellarg|Shellwords\.escape": _quoted,
    r"list\.(append|extend|push)": _appended,
    r"require|__import__|import|importlib\.import_module": _module,
}
