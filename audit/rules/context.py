"""What a check is given."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from audit.config.schema import Config
from audit.model.actions import Run, Sql
from audit.model.assistant import Assistant, Assistants
from audit.model.call import Call
from audit.model.command import MAX_CHARS, Reading
from audit.recording.attaching import attach
from audit.rules.policy import Policy
from audit.shell.reader import read, read_statement
from audit.shell.walker import Matcher
from audit.system.home import Home
from storage import fold
from storage.errors import JournalBehind, JournalError
from storage.event import NewEvent
from storage.journal import GROUP_EVENTS, Journal
from storage.reader import Reader

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

T = TypeVar("T")

_READ_PATIENCE = 0.2
FOLD_PATIENCE = 1.5  # of all the checks of a call together, for an earlier hook's commit on a slow disk
_CHARS_PER_SECOND = 100_000  # that the shell reader takes, at the slowest
_NO_PAST = "it reads the journal, whose state at that time is gone; its recorded verdicts count as unchanged"


class Outbox(Struct):
    """What a hook call leaves behind, beside its verdicts."""

    event: NewEvent  # what will be appended; steps add their facts
    notices: list[str] = field(default_factory=list)  # for the user
    skipped_groups: set[str] = field(default_factory=set)  # their checks could not read the journal
    afterwards: list[Callable[[], None]] = field(default_factory=list)  # run once the answer is on its way
    began: float = field(default_factory=time.monotonic)


class Context(Struct, frozen=True, kw_only=True):
    call: Call
    env: Mapping[str, str]
    home: Home
    config: Config
    policy: Policy
    get_redactor: Callable[[], "Redactor"]  # a trial builds one only if a check needs it
    assistants: Assistants
    journal: Journal
    outbox: Outbox
    is_replay: bool = False
    allow_seconds: Callable[[float], None] = lambda _: None  # call it before work that may outlast two seconds
    cached_read: Callable[..., Reading] | None = None  # where no call can change the files that the next one reads
    _derived: dict[Any, Any] = field(default_factory=dict)

    @property
    def assistant(self) -> Assistant:
        return self.assistants[self.call.assistant]

    @property
    def redactor(self) -> "Redactor":
        return self.get_redactor()

    @property
    def time_us(self) -> int:
        return self.outbox.event.time_us

    @property
    def reading(self) -> Reading:
        """The commands of the call; none for a tool that runs none."""
        return self.shared(_reading)

    def read_again(self, cwd: str | None = None, match: Matcher | None = None) -> Reading:
        """As from another folder, or with each `for` going over the names that its globs match."""
        if not isinstance(run := self.call.action, Run):
            return self.reading
        return read(run.command, cwd or self.call.cwd, self.env, dialect=run.dialect, match=match)

    def with_input(self, given: dict[str, Any]) -> Self:
        """For the call as a rule has rewritten it."""
        wire, tool = self.assistant.wire, self.call.tool or ""
        action = wire.action_of(tool, given, self.call.cwd)
        return self.with_call(
            replace(self.call, input=given, action=action, guises=wire.guises_of(tool, given, action))
        )

    def with_call(self, call: Call) -> Self:
        return replace(self, call=call, _derived={})

    def about(self, call: Call, outbox: Outbox) -> Self:
        """For another call of the session."""
        return replace(self, call=call, outbox=outbox, _derived={})

    def reader(self) -> Reader:
        """The journal with every earlier event in its tables, or `JournalError`."""
        if self.is_replay:
            raise JournalError(_NO_PAST)
        reader = self.journal.reader(_READ_PATIENCE)
        if self.journal.spool.waiting():
            self.journal.append(patience=_READ_PATIENCE)
        if fold.is_current(reader):
            return reader
        if not fold.is_current(reader, but_for=GROUP_EVENTS):
            raise JournalBehind(self.journal.path)
        left = self.outbox.began + FOLD_PATIENCE - time.monotonic()
        self.journal.append(patience=max(left, _READ_PATIENCE))  # a hook folds its event only once it has answered
        return reader

    def shared(self, derive: Callable[["Context"], T]) -> T:
        """What several checks derive from the call is derived once."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]  # type: ignore[no-any-return]

    def tell(self, notice: str) -> None:
        """Tell the user, not the assistant."""
        self.outbox.notices.append(notice)

    def fault(self, step: str, error: Exception) -> None:
        from audit.recording.error_log import describe  # with all that learns secrets

        event = self.outbox.event
        part = attach(event, self.redactor.value({"error": describe(error)}))
        event.facts.setdefault("faults", []).append({"step": step, **part})
        self.tell(f"{step} failed ({type(error).__name__}) and was skipped; `audit export` has the details")


def _reading(context: Context) -> Reading:
    run = context.call.action
    if isinstance(run, Sql):
        return read_statement(run.statement, context.call.cwd)
    if not isinstance(run, Run) or not run.command:
        return Reading()
    if _CHARS_PER_SECOND < len(run.command) <= MAX_CHARS:
        context.allow_seconds(3 + len(run.command) / _CHARS_PER_SECOND)
    read_line = context.cached_read or partial(read, env=context.env)
    return read_line(run.command, context.call.cwd, dialect=run.dialect, infers=context.call.moment == "before")
