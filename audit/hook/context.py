"""One hook call, as checks and steps see it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from msgspec import Struct, field

from audit.claude.events import attach
from audit.claude.message import Message
from audit.config.schema import Config
from audit.error_log import describe
from audit.home import Home
from storage import fold
from storage.errors import JournalBehind
from storage.event import NewEvent, Part
from storage.journal import Journal
from storage.reader import Reader

T = TypeVar("T")

_READ_PATIENCE = 0.2


class Hook(Struct, kw_only=True):
    message: Message  # not redacted: rules judge the original
    env: Mapping[str, str]
    home: Home
    config: Config
    journal: Journal
    event: NewEvent  # what will be appended; steps add their facts, and its time is the call's
    allow_seconds: Callable[[float], None] = lambda _: None  # call it before work that may outlast two seconds
    notices: list[str] = field(default_factory=list)
    afterwards: list[Callable[[], None]] = field(default_factory=list)  # run once the answer is on its way
    _shared: dict[Any, Any] = field(default_factory=dict)

    def reader(self) -> Reader:
        """The journal with every earlier event in its tables, or `JournalError`."""
        reader = self.journal.reader(_READ_PATIENCE)
        if self.journal.spool.waiting():
            self.journal.append(patience=_READ_PATIENCE)
        if not fold.is_current(reader):
            raise JournalBehind(self.journal.path)
        return reader

    def shared(self, derive: Callable[["Hook"], T]) -> T:
        """What several checks derive from the call, such as its parsed command, is derived once."""
        message, value = self._shared.get(derive, (None, None))
        if message is not self.message:
            value = derive(self)
            self._shared[derive] = self.message, value
        return value  # type: ignore[no-any-return]

    def attach(self, value: Any) -> Part:
        """Store free text with the event, redacted; the facts get the part that points at it."""
        return attach(self.event, self.config.redactor.value(value))

    def tell(self, notice: str) -> None:
        """Tell the user, not the assistant."""
        self.notices.append(notice)

    def fault(self, step: str, error: Exception) -> None:
        self.event.facts.setdefault("faults", []).append({"step": step, **self.attach({"error": describe(error)})})
        self.tell(f"{step} failed ({type(error).__name__}) and was skipped; `audit export` has the details")
