"""What a shell remembers from one command to the next."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Self

from msgspec import Struct, field
from msgspec.structs import replace

from audit.model.command import MAX_LAYERS, SOME_FOLDER, SOMETHING, UNKNOWN, LimitReached, Whereabouts
from audit.shell.scanner import TOO_DEEP
from audit.shell.syntax import Function

Value = str | list[str]

_SET_BY_THE_SHELL = frozenset(
    "$ ? ! # - 0 _ RANDOM SRANDOM SECONDS LINENO PPID UID EUID BASHPID HOSTNAME OSTYPE BASH BASH_VERSION BASH_SOURCE "
    "BASH_REMATCH EPOCHSECONDS FUNCNAME OPTARG OPTIND PIPESTATUS USER LOGNAME".split()
)


class Shell(Struct):
    place: Whereabouts
    cwd: str
    variables: ChainMap[str, Value]
    exported: ChainMap[str, Value]
    functions: ChainMap[str, Function] = field(default_factory=ChainMap)
    arguments: list[str] = field(default_factory=list)
    unseen: str = ""  # what a variable holds that nothing is seen to set
    stops_at_unset: bool = False
    stops_at_errors: bool = False
    fallback_cwd: str = ""  # where it is if a `cd` has failed
    last_move: int = -1  # among the commands, a `cd` of the running statement
    shadowed: dict[str, Value] = field(default_factory=dict)  # by the locals of the function that is running

    @classmethod
    def starting(cls, place: Whereabouts, cwd: str, env: Mapping[str, str], unseen: str = "") -> Self:
        inherited: dict[str, Value] = env  # type: ignore[assignment]  # a ChainMap writes to its first map alone
        return cls(place, cwd, ChainMap({}, inherited), ChainMap({}, inherited), unseen=unseen)

    def subshell(self, layer: str | None = None) -> Self:
        return replace(
            self,
            place=inside(self.place, layer) if layer else self.place,
            variables=self.variables.new_child(),
            exported=self.exported.new_child(),
            functions=self.functions.new_child(),
        )

    def process(self, place: Whereabouts) -> Self:
        """What a program that this shell starts inherits."""
        child = self.subshell()
        child.place, child.variables, child.arguments = place, self.exported.new_child(), []
        child.stops_at_unset, child.stops_at_errors, child.shadowed = False, False, {}
        return child

    def lookup(self, name: str) -> Value | None:
        if name in ("@", "*"):
            return self.arguments
        if name == "SHELL":
            return self.variables.get(name, "/bin/sh")
        if name == "PWD":
            return self.cwd
        if name.isascii() and name.isdigit() and 0 < int(name[:9]) <= len(self.arguments):
            return self.arguments[int(name[:9]) - 1]
        return self.variables.get(name, SOMETHING if name in _SET_BY_THE_SHELL else None)

    def text(self, name: str) -> str:
        value = self.lookup(name)
        if value is None:
            return self.unset
        return value if isinstance(value, str) else "".join(value[:1])

    def assign(self, name: str, value: Value, *, export: bool = False) -> None:
        self.variables[name] = value
        if export or name in self.exported:
            self.exported[name] = value

    def exported_here(self) -> tuple[str, ...]:
        """By the command line, as NAME=VALUE."""
        return tuple(f"{name}={value}" for name, value in ChainMap(*self.exported.maps[:-1]).items())

    def lose_track(self) -> None:
        """After code that cannot be read, any variable may be set."""
        self.unseen = UNKNOWN

    @property
    def unset(self) -> str:
        """What such a variable gives a command that is still reached."""
        return SOMETHING if self.stops_at_unset else self.unseen

    @property
    def home(self) -> str:
        return self.text("HOME") or SOME_FOLDER


def inside(place: Whereabouts, layer: str, **changes: object) -> Whereabouts:
    if len(place.way) >= MAX_LAYERS:
        raise LimitReached(TOO_DEEP)
    return replace(place, way=(*place.way, layer), **changes)
