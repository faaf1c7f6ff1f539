"""What an adapter provides for its client. A module can be each of the five parts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, Protocol, cast

from audit.model.actions import Action
from audit.model.call import Call, Guise
from audit.model.record import Payload, Piece, Record, Stretch
from audit.model.verdict import Verdict
from storage.call_facts import Moment, Status
from storage.usage_facts import Response

Env = Mapping[str, str]
InstallScope = Literal["user", "project", "local"]
HookCommand = Callable[[str], list[str]]  # the words that start our hook for one of the client's events
Level = Literal["ok", "note", "problem"]
Findings = Iterator[tuple[Level, str]]  # of `audit doctor`; each problem has its remedy

OUR_MARK = "#hook-audit"  # stands in every command that we register
HEAD_START_OPTION = "-BXpycache_prefix="  # of that command's Python; it only makes a hook faster
HOLD_MARK = "[hook-audit] "  # begins the reason for a held stop, where a client makes a prompt of it
NOTICE_VARIABLE = "HOOK_AUDIT_NOTICE"  # how the launcher tells the user that we are gone, if not by `systemMessage`


class Patch(NamedTuple):
    path: str
    lines: list[str]


class Registration(NamedTuple):
    path: Path
    events: int
    is_changed: bool
    to_do: str | None = None  # what is left to the user


class Probe(NamedTuple):
    argv: list[str]
    stdin: bytes


class HookFiles(NamedTuple):
    users: tuple[str, ...]  # where our hooks are by default
    all: tuple[str, ...]


class Habits(NamedTuple):
    """What a client leaves out, and the journal has to make up for."""

    sends_ids: bool = True  # of its calls
    settles_at: tuple[Moment, ...] = ()  # when to ask `outcome_of` about the calls that no hook has answered
    outlasts_turns: bool = False  # a command that seemed abandoned may still end, and no hook says so
    hides_calls: bool = False  # some reach no hook, and a turn that began with hooks cannot lose them
    warns_before: bool = True  # what is said before a call reaches the assistant
    remembers_holds: bool = True  # `Call.was_held` can be trusted
    reports_batches: bool = False
    ends_of_batches: Callable[[Env, str, int, int], list[int]] | None = None  # where no hook reports them
    hides_a_patch: Callable[[Call, Sequence[str]], bool] | None = None  # given the programs of a command line
    await_closing_message: Callable[[Call], str | None] | None = None  # where a stop does not bring it


class Outcome(NamedTuple):
    status: Status
    response: Any = None


class Wire(Protocol):
    """The hooks' payloads and answers."""

    @property
    def HABITS(self) -> Habits: ...  # noqa: N802

    @property
    def SHELL(self) -> str: ...  # noqa: N802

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

    def guises_of(self, tool: str, given: Any, action: Action) -> tuple[Guise, ...]: ...

    def can_ask(self, env: Env) -> bool:
        """Whether a question would be put to the user, or at least stop the call."""

    def outcome_of(self, call: Call, id: str, agent: str | None) -> Outcome | None:
        """What has become of an earlier call of the session that no hook has answered. None while it may run."""

    def reported_patch(self, response: Any) -> Patch | None:
        """The diff in an editing tool's response."""


class Setup(Protocol):
    """The client's settings, in which we are a guest."""

    @property
    def SCOPES(self) -> tuple[InstallScope, ...]: ...  # noqa: N802

    def is_present(self) -> bool:
        """Whether the user has the client, going by its folder."""

    def is_registered(self) -> bool:
        """Whether its settings hold any hook of ours."""

    def install(self, scope: InstallScope, command: HookCommand, *, dry_run: bool) -> Registration: ...

    def uninstall(self, scope: InstallScope | None) -> list[Path]:
        """Returns the files that held our hooks."""

    def examine_settings(self, command: HookCommand) -> Findings: ...

    def examine_client(self) -> Findings: ...

    def probe(self, command: HookCommand, event: str) -> Probe | None:
        """A call of the registered command that records an event of this name."""

    def environment(self) -> dict[str, Path]:
        """The variables by which a job without this shell's environment finds the client's folder."""


class Managed(Protocol):
    """The client's settings for the whole machine, whose hooks its users cannot switch off."""

    PATH: Path

    def install(self, command: HookCommand, *, dry_run: bool) -> Registration: ...

    def is_switched_off_by(self, users_settings: str) -> bool:
        """Where the client lets a user do so after all."""

    def uninstall(self) -> list[Path]:
        """Returns the files that held our hooks."""


class Protection(Protocol):
    """The ways in which our hooks could be switched off."""

    def hook_files(self, project: str, env: Env) -> HookFiles: ...

    def is_hook_file(self, path: str) -> bool:
        """By its name, in any project."""

    def holds_our_hooks(self, text: str) -> bool:
        """Whether our hooks depend on what such a file says now."""

    def weakens(self, path: str, before: str | None, after: str) -> bool:
        """Whether this change to such a file does."""

    def names_the_switch(self, command: str) -> bool: ...


class Transcripts(Protocol):
    """The client's own history."""

    def folder(self, env: Env) -> Path: ...

    def found_in(self, folder: Path | None) -> Iterator[str]:
        """By default, in the user's own. The default assistant may name others' files too, which are left to those."""

    def with_subagents(self, paths: Iterable[str]) -> Iterator[str]: ...

    def main_of(self, path: str) -> str | None:
        """The transcript of the session that a file belongs to; None for a subagent's that does not say."""

    def read(self, file: BinaryIO, piece: Piece, since_us: int, *, with_calls: bool) -> Stretch: ...

    def usage_beside(self, call: Call, env: Env) -> list[Response]:
        """The session's responses, where the client notes them somewhere sooner than in its transcript."""

    def memory_folders(self, project: Path, env: Env, transcripts: Sequence[str]) -> list[Path]:
        """Where the assistant may keep its notes on the project, the likeliest first."""


Parts = tuple[Wire, Setup, Managed, Protection, Transcripts]  # each adapter has mypy check its modules against this


class Assistant:
    """Its parts are the modules of a package. Each is imported on first use, since a hook needs few of them."""

    def __init__(self, name: str, title: str, package: str) -> None:
        self.name, self.title, self._package = name, title, package

    @cached_property
    def wire(self) -> Wire:
        return cast(Wire, import_module(f"{self._package}.wire"))

    @cached_property
    def setup(self) -> Setup:
        return cast(Setup, import_module(f"{self._package}.setup"))

    @cached_property
    def managed(self) -> Managed:
        return cast(Managed, import_module(f"{self._package}.managed"))

    @cached_property
    def protection(self) -> Protection:
        return cast(Protection, import_module(f"{self._package}.protection"))

    @cached_property
    def transcripts(self) -> Transcripts:
        return cast(Transcripts, import_module(f"{self._package}.transcripts"))

    def shell_call(self, command: str, cwd: str, env: Env, tool: str | None = None) -> Call:
        """As if the client were about to run this."""
        payload = {"tool_name": tool or self.wire.SHELL, "tool_input": {"command": command}, "cwd": cwd}
        return self.wire.read(payload, None, env)

    def recorded_call(self, moment: Moment, tool: str, given: Any, cwd: str, project: str) -> Call:
        """From what the journal has kept of it."""
        action = self.wire.action_of(tool, given, cwd)
        return Call(
            assistant=self.name,
            moment=moment,
            cwd=cwd,
            project=project,
            tool=tool,
            input=given if isinstance(given, dict) else {},
            action=action,
            guises=self.wire.guises_of(tool, given, action),
        )

    def preload(self) -> tuple[Wire, Protection, Transcripts]:
        return self.wire, self.protection, self.transcripts


Assistants = Mapping[str, Assistant]  # by name
