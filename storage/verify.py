"""Proof that no event and no content was changed, removed or slipped in."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from storage import fold
from storage.erasure_facts import erasure_of
from storage.event import CREATED, FORMAT, NO_HASH, Event
from storage.reader import Reader


class Flaw(NamedTuple):
    seq: int
    what: str

    def __str__(self) -> str:
        return f"event {self.seq} {self.what}"


class Chain:
    """Checks events one after the other. A content may be missing only where a later erasure names it."""

    def __init__(self, server_id: str | None = None) -> None:
        self.seq, self.hash = 0, NO_HASH  # of the last event that was in order
        self.missing: dict[str, int] = {}  # digests, each with the first event that needs it
        self._server_id = server_id

    def add(self, event: Event, is_intact: Callable[[str], bool | None]) -> Flaw | None:
        """`is_intact` gives None for a digest without a content."""
        if flaw := _flaw_of_link(event, self.seq + 1, self.hash):
            return Flaw(self.seq + 1, flaw)
        for digest in event.digests():
            state = is_intact(digest)
            if state is None:
                self.missing.setdefault(digest, event.seq)
            elif not state:
                return Flaw(event.seq, f"has a content that was changed ({digest[:12]})")
        if (erasure := erasure_of(event)) and erasure.excuses_on(self._server_id):
            for digest in erasure.erased:
                self.missing.pop(digest, None)
        self.seq, self.hash = event.seq, event.hash
        return None

    def flaw_at_the_end(self) -> Flaw | None:
        for digest, needed_by in self.missing.items():
            return Flaw(needed_by, f"has a content that is gone without an erasure ({digest[:12]})")
        return None if self.seq else Flaw(1, "is missing")


def _flaw_of_link(event: Event, seq: int, previous: str) -> str | None:
    if event.seq != seq:
        return "is missing"
    if event.hash != event.hash_after(previous) or (seq == 1 and event.type != CREATED):
        return "was changed"
    if event.format > FORMAT:
        return "was written by a newer hook-audit"
    return None


def verify(reader: Reader, track: Callable[[Iterator[Event]], Iterable[Event]] = iter) -> Flaw | None:
    reader.db.text_factory = lambda data: data.decode(errors="surrogateescape")  # damage need not be UTF-8
    chain = Chain()

    def is_intact(digest: str) -> bool | None:
        content = reader.content(digest)
        return content.is_intact() if content else None

    with reader.snapshot():
        flaws = (chain.add(event, is_intact) for event in track(reader.events(after=-(2**63))))
        if flaw := next(filter(None, flaws), None) or chain.flaw_at_the_end():
            return flaw
        head, _ = reader.head()
        folded = fold.position(reader)
    return Flaw(head + 1, f"is missing: the journal went on to event {folded}") if folded > head else None


def has_its_triggers(reader: Reader) -> bool:
    """Those that keep `events` append-only."""
    return bool(reader.value("SELECT COUNT(*) >= 3 FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'events'"))
