"""What the reader makes of a command line: the commands that would run."""

import posixpath
import re
import shlex
from collections.abc import Callable
from typing import Literal, TypeVar

from msgspec import Struct, field

T = TypeVar("T")

MAX_CHARS = 1_000_000
MAX_LAYERS = 32

# What cannot be known stands in a word as a private-use character, and so survives any depth of quoting.
UNKNOWN = "\U0010fffd"  # any text, perhaps none
SOMETHING = "\U0010fffc"  # any text, but not the empty one
TESTED = "\U0010fffb"  # the same, for as long as a test such as `[ -n "$dir" ]` vouches for it
FIRST_FILE = 0x100000  # from here on, each character stands for the content of one file

EVERY_ONE = f"{SOMETHING}all{SOMETHING}"  # what an unfiltered listing of containers or keys prints
REMOTE_HOME = f"/home/{SOMETHING}"
SOME_FOLDER = f"/{SOMETHING}/{SOMETHING}/{SOMETHING}"

_NOT_KNOWN = "[\U00100000-\U0010fffd]"
_PERHAPS_EMPTY = "[\U00100000-\U0010fffa\U0010fffd]"
_SHOWN_CHARS = 300
_SHOWN_WORDS = _SHOWN_CHARS // 2 + 1
_WRITING = frozenset({">", ">>", ">|", "&>", "&>>", "<>"})


def is_known(text: str) -> bool:
    return text.isascii() or not re.search(_NOT_KNOWN, text)


def emptied(text: str) -> str:
    """The text if all that may be empty is."""
    return text if text.isascii() else re.sub(_PERHAPS_EMPTY, "", text)


def readable(text: str) -> str:
    if text.isascii():
        return str(text)
    return re.sub(f"{_NOT_KNOWN}+", "…", text.replace(REMOTE_HOME, "~").replace(SOME_FOLDER, "…"))


def absolute(path: str, cwd: str) -> str:
    whole = path if path[:1] == "/" else f"{cwd}/{path}"
    is_normal = whole[0] == "/" != whole[-1] and "//" not in whole and "/." not in whole
    return str(whole) if is_normal else "/" + posixpath.normpath(whole).lstrip("/")


def without_version(program: str) -> str:
    """`python` for `python3.12`."""
    return program.rstrip("0123456789.")


def program_name(word: str) -> str:
    """In lower case, without folder, `.exe` and a package's `@version`."""
    name = word.rpartition("/")[2].rpartition("\\")[2].lower().removesuffix(".exe")
    return name.partition("@")[0] or name


Dialect = Literal["posix", "powershell", "cmd", "login"]  # a remote user's login shell may be either of the first two


class Glob(str):
    """A word that the shell would match against file names. In `pattern`, what was quoted is escaped for `glob`."""

    pattern: str

    def __new__(cls, text: str, pattern: str | None = None) -> "Glob":
        word = super().__new__(cls, text)
        word.pattern = text if pattern is None else pattern
        return word


class Redirect(Struct, frozen=True):
    operator: str
    target: str  # a path as it was written, the text of a heredoc, or a descriptor
    descriptor: str = ""

    @property
    def writes(self) -> bool:
        """Whether it opens the file `target` for writing."""
        if self.operator == ">&":
            return not re.fullmatch(r"[0-9]*-?", self.target)
        return self.operator in _WRITING


class Whereabouts(Struct, frozen=True):
    """Where a command runs, and how it got there."""

    way: tuple[str, ...] = ()  # the layers around it, such as ("ssh pve1", "pct exec 104", "bash -c")
    hosts: tuple[str, ...] = ()  # the remote hosts on the way, without user and port
    machine: tuple[str, ...] = ()  # the hosts, guests and containers on the way
    script: str | None = None  # the innermost script file that holds it
    script_is_new: bool = False  # the command line itself wrote that script
    is_inferred: bool = False  # from code, a task or what an unknown program is given, and not from the shell alone
    parent: "Command | None" = None  # the wrapper that starts it, such as sudo, ssh or find


class Command(Struct, frozen=True, dict=True):
    """One program call, after expansion. A wrapper is one too, and comes before what it starts."""

    program: str  # as `program_name` has it; empty where there are only redirects
    words: tuple[str, ...]
    cwd: str  # absolute, but not always known
    place: Whereabouts
    redirects: tuple[Redirect, ...] = ()
    stdin: str = ""  # from a heredoc or a pipe, as far as it is known
    variables: tuple[str, ...] = ()  # that the line sets for an assistant that it starts, as NAME=VALUE
    fallback_cwd: str = ""  # where it runs if a `cd` fails of which that cannot be known

    @property
    def args(self) -> tuple[str, ...]:
        return self.words[1:]

    @property
    def is_local(self) -> bool:
        """Whether its paths are this machine's."""
        return not self.place.machine

    def path(self, word: str) -> str:
        return absolute(word, self.cwd)

    @property
    def input_files(self) -> list[str]:
        """The words behind `<`."""
        return [each.target for each in self.redirects if each.operator == "<"] if self.redirects else []

    def __str__(self) -> str:
        redirects = [each for each in self.redirects[:_SHOWN_WORDS] if each.writes]
        written = [f"{each.descriptor}{each.operator} {_shown(each.target)}" for each in redirects]
        text = " ".join([*map(_shown, self.words[:_SHOWN_WORDS]), *written])
        return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}…"


class Gap(Struct, frozen=True):
    """A part that could not be read."""

    cause: Literal["syntax", "limit"]
    problem: str
    text: str
    place: Whereabouts


class Reading(Struct, dict=True):
    commands: list[Command] = field(default_factory=list)  # in the order in which they would start
    reached: list[Command] = field(default_factory=list)  # the same, and among them those that are inferred
    gaps: list[Gap] = field(default_factory=list)
    scripts: list[tuple[str, Command]] = field(default_factory=list)  # local files that are run, and by what
    has_open_loops: bool = False  # a loop goes over a glob, or over more numbers than were followed

    def wrapper_ids(self) -> set[int]:
        """The `id` of each command that only starts another."""
        return {id(command.place.parent) for command in self.commands}


class LimitReached(Exception):
    """Its text completes the sentence "The command ..."."""


def _shown(word: str) -> str:
    text = readable(word[:_SHOWN_CHARS])
    return text if isinstance(word, Glob) or re.fullmatch(r"[^\s'\"$`;&|<>()*?]+", text) else shlex.quote(text)


def once_per_command(derive: Callable[[Command], T]) -> Callable[[Command], T]:
    """Check after check asks about a command, so the answer is kept with it. Nobody may change it."""
    name = f"{derive.__module__}.{derive.__qualname__}"

    def remembering(command: Command) -> T:
        known = command.__dict__
        if name not in known:
            known[name] = derive(command)
        return known[name]  # type: ignore[no-any-return]

    return remembering
