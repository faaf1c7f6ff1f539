"""What a code check is given, and what it gives back."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Literal, TypeVar

from msgspec import Struct, field

from audit.config.schema import Config
from audit.rules.policy import Policy
from audit.system.programs import Program

_PLAIN_OUTPUT = {"PAO_DISABLE": "1"}  # laravel/pao rewrites a tool's JSON when it sees an assistant's variables

T = TypeVar("T")


class CheckRun(Struct, eq=False):
    """One hook call, or one `audit lint`."""

    config: Config
    policy: Policy
    env: Mapping[str, str]
    folder: str  # where the session or the command started
    allow_seconds: Callable[[float], None] = lambda _: None
    fault: Callable[[str, Exception], None] | None = None  # with it, a bug in one check stops no other
    _derived: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, derive: Callable[..., T], *arguments: Hashable) -> T:
        """`derive(run, *arguments)`, worked out once for all the files of this run."""
        key = derive, arguments
        if key not in self._derived:
            self._derived[key] = derive(self, *arguments)
        return self._derived[key]  # type: ignore[no-any-return]

    def start(self, argv: Sequence[str], cwd: str, seconds: float, stdin: bytes = b"") -> Program:
        return Program(
            argv, seconds, cwd=cwd, env={**self.env, **_PLAIN_OUTPUT}, stdin=stdin, allow_seconds=self.allow_seconds
        )


class Source(Struct, frozen=True):
    """A file, with a text that need not be on disk."""

    run: CheckRun
    path: str
    text: str


class Breaks(IntEnum):
    """How early a fault ends the reading of a file. It may hide any other that is found no earlier."""

    NOTHING = 0
    COMPILING = 1
    PARSING = 2


class Finding(Struct, frozen=True):
    rule: str
    line: int | None
    text: str  # what is wrong, then what to do
    decision: Literal["deny", "warn"] = "deny"
    breaks: Breaks = Breaks.NOTHING
    trace: str = ""  # no text without this in it can have the same finding


UNPARSED = Finding("", None, "", breaks=Breaks.PARSING)  # from a check that has no rule for syntax; it is never shown
