"""Proof that no event and no content was changed, removed or slipped in."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import orjson

from storage.event import CREATED, ERASURE, FORMAT, NO_HASH, Content, Event
from storage.reader import Reader


class Flaw(NamedTuple):
    seq: int
    what: str


def first_flaw(events: Iterable[Event], content: Callable[[str], Content | None]) -> Flaw | None:
    """Check a whole chain. A content may be missing only where a later erasure names it."""
    missing: dict[str, int] = {}
    seq, previous = 0, NO_HASH
    for seq, event in enumerate(events, 1):
        if flaw := _flaw_of_link(event, seq, previous):
            return Flaw(seq, flaw)
        previous = event.hash
        for digest in event.digests():
            stored = content(digest)
            if stored is None:
                missing.setdefault(digest, seq)
            elif not stored.is_intact():
                return Flaw(seq, f"has a content that was changed ({digest[:12]})")
        if event.type == ERASURE:
            for digest in orjson.loads(event.facts)["erased"]:
                missing.pop(digest, None)
    for digest, needed_by in missing.items():
        return Flaw(needed_by, f"has a content that is gone without an erasure ({digest[:12]})")
    return None if seq else Flaw(1, "is missing")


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
    with reader.snapshot():
        if flaw := first_flaw(track(reader.events(after=-(2**63))), reader.content):
            return flaw
        head, _ = reader.head()
        folded = reader.value("SELECT seq FROM fold")
    return Flaw(head + 1, f"is missing: the journal went on to event {folded}") if folded > head else None
