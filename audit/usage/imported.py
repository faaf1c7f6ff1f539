"""The events that an import appends."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from msgspec import Struct, field

from audit.model.record import SETTLED_AFTER_US
from storage.call_facts import CallFact
from storage.clock import now_us, timestamp
from storage.digest import sha256_of
from storage.event import NewEvent, origin
from storage.reader import Reader
from storage.reads import imports

PROMPT, CALL, READ = "ImportedPrompt", "ImportedCall", "TranscriptRead"

_origin = cache(origin)  # which asks the kernel


class Harvest(NamedTuple):
    """The readings come last, since they say that the piece is done."""

    calls: list[NewEvent]
    readings: list[NewEvent]
    problem: str | None = None  # why the file could not be read
    edition: tuple[int, bytes] | None = None  # of the known values, when its first text was redacted


def imported(type: str, assistant: str, session: str, time_us: int, call: CallFact) -> NewEvent:
    """Its id begins with its time, so that an import fills the index of ids in order."""
    what = f"answer {call['status']}" if call["stage"] == "answer" else "request pending"
    source = f"{type} {what} {call.get('id') or call.get('uuid')} {session}"
    event_id = f"{time_us:014x}{sha256_of(source.encode())[:18]}"
    facts = {**_origin(), "assistant": assistant, "source": "import", "session": session, "calls": [call]}
    return NewEvent(type, facts, event_id=event_id, time_us=time_us)


def call_of(event: NewEvent) -> CallFact:
    call: CallFact = event.facts["calls"][0]
    return call


def given_up(reader: Reader) -> list[NewEvent]:
    """For what an earlier import found running, and has had no answer since."""
    now, events = now_us(), []
    for row in imports.left_open(reader, timestamp(now - SETTLED_AFTER_US)):
        call = CallFact(stage="answer", status="abandoned")
        call.update({"id": row.id} if row.id else {"uuid": row.uuid or ""})
        events.append(imported(CALL if row.id else PROMPT, row.assistant, row.session, now, call))
    return events


Track = Callable[[Iterable[list[Harvest]], str, int], Iterable[list[Harvest]]]


class Summary(Struct):
    transcripts: int = 0  # all that were found, read before or not
    prompts: int = 0
    calls: int = 0
    responses: int = 0
    skipped_lines: int = 0
    unknown_lines: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, event: NewEvent) -> None:
        self.skipped_lines += event.facts.get("reading", {}).get("skipped_lines", 0)
        self.unknown_lines += event.facts.get("reading", {}).get("unknown_lines", 0)
        for call in event.facts.get("calls", ()):
            if "request" in call and "tool" in call:
                self.calls += 1
            elif "request" in call:
                self.prompts += 1
