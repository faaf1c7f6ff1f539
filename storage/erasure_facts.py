"""What an erasure says about itself. Its event keeps the chain whole where contents are gone."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from storage.event import ERASURE, Event


class Replacement(msgspec.Struct):
    was: str
    digest: str  # of the same text without the secret


class Erasure(msgspec.Struct, omit_defaults=True):
    why: Literal["forget", "secret", "prune", "restore"]
    erased: list[str]  # digests
    host: str
    user: str
    row: int | None = None  # forget: the id in the journal
    origin: tuple[int, int] | None = None  # forget: its `origin_seq` and `origin_item`, which find it on the server
    before: str | None = None  # prune
    spares: str | None = None  # the id of a server on which it excuses no missing content
    replaced: list[Replacement] = []  # secret: for each erased text
    withheld: list[str] = []  # secret: the contents of files, which stay in the journal but leave the server

    @property
    def reaches_server(self) -> bool:
        return self.why in ("forget", "secret")

    @property
    def digests(self) -> list[str]:
        return self.erased + self.withheld

    def excuses_on(self, server_id: str | None) -> bool:
        """None stands for the journal."""
        return server_id is None or self.spares != server_id


def erasure_of(event: Event) -> Erasure | None:
    """A hook's payload may claim any type, but cannot add facts."""
    if event.type != ERASURE:
        return None
    try:
        return msgspec.json.decode(event.facts, type=Erasure)
    except msgspec.DecodeError:
        return None


def erasures_in(events: Iterable[Event]) -> Iterator[tuple[Event, Erasure]]:
    return ((event, erasure) for event in events if (erasure := erasure_of(event)))
