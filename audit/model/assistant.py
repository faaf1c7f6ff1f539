"""What an adapter provides for its client. A module can be each of the four parts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, Protocol

from audit.model.actions import Action
from audit.model.call import Call
from audit.model.record import Payload, Piece, Record, Stretch
from audit.model.verdict import Verdict

Env = Mapping[str, str]
InstallScope = Literal["user", "project", "local"]
HookCommand = Callable[[str], list[str]]  # the words that start our hook for one of the client's events
Level = Literal["ok", "note", "problem"]
Findings = Iterator[tuple[Level, str]]  # of `audit doctor`; each problem has its remedy

OUR_MARK = "#hook-audit"  # stands in every command that we register


class Patch(NamedTuple):
    path: str
    lines: list[str]


class Registration(NamedTuple):
    path: Path
    events: int
    is_changed: bool


class Probe(NamedTuple):
    argv: list[str]
    stdin: bytes


class HookFiles(NamedTuple):
    users: tuple[str, ...]  # where our hooks are by default
    all: tuple[str, ...]


class Wire(Protocol):
    """The hooks' payloads and answers."""

    def read(self, payload: Payload, event: str | None, env: Env) -> Call:
        """`event` is the one that the hook is registered for. With none either, it is the moment before a tool runs."""

    def salvage(self, ends: bytes) -> Payload:
        """What the first and last bytes of an oversized payload say about its call."""

    def record_of(self, payload: Payload, call: Call) -> Record: ...

    def payload_of(self, rest: Payload, calls: Sequence[tuple[str | None, Payload]]) -> Payload:
        """Put together again, from a record's rest and from each call's id with its stored fields."""

    def answer(self, call: Call, verdicts: Sequence[Verdict], notices: Sequence[str]) -> bytes:
        """`verdicts` come strictest first, and `notices` are for the user."""

    def action_of(self, tool: str, given: Any, cwd: str, response: Any = None) -> Action: ...

    def shell_tools(self) -> Iterable[str]:
        """The names of those that run commands."""

    def shell_call(self, command: str, cwd: str, env: Env, tool: str | None = None) -> Call:
        """As if the client were about to run this."""

    def reported_patch(self, response: Any) -> Patch | None:
        """The diff in an editing tool's response."""


class Setup(Protocol):
    """The client's settings, in which we are a guest."""

    def install(self, scope: InstallScope, command: HookCommand, *, dry_run: bool) -> Registration: ...

    def uninstall(self, scope: InstallScope | None) -> list[Path]:
        """Returns the files that held our hooks."""

    def examine_settings(self, command: HookCommand) -> Findings: ...

    def examine_client(self) -> Findings: ...

    def probe(self, command: HookCommand, event: str) -> Probe | None:
        """A call of the registered command that records an event of this name."""

    def environment(self) -> dict[str, Path]:
        """The variables by which a job without this shell's environment finds the client's folder."""


class Protection(Protocol):
    """The ways in which our hooks could be switched off."""

    def hook_files(self, project: str, env: Env) -> HookFiles: ...

    def is_hook_file(self, path: str) -> bool:
        """By its name, in any project."""

    def weakens(self, before: str | None, after: str) -> bool:
        """Whether this change to such a file does."""

    def names_the_switch(self, command: str) -> bool: ...


class Transcripts(Protocol):
    """The client's own history."""

    def folder(self, env: Env) -> Path: ...

    def found_in(self, folder: Path | None) -> Iterator[str]:
        """By default, in the user's own."""

    def with_subagents(self, paths: Iterable[str]) -> Iterator[str]: ...

    def main_of(self, path: str) -> str | None:
        """The transcript of the session that a file belongs to; None for a subagent's that does not say."""

    def read(self, file: BinaryIO, piece: Piece, since_us: int, *, with_calls: bool) -> Stretch: ...

    def memory_folders(self, project: Path, env: Env, transcripts: Sequence[str]) -> list[Path]:
        """Where the assistant may keep its notes on the project, the likeliest first."""


class Assistant(NamedTuple):
    name: str
    title: str
    wire: Wire
    setup: Setup
    protection: Protection
    transcripts: Transcripts


Assistants = Mapping[str, Assistant]  # by name
