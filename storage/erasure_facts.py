"""What an erasure says about itself. Its event keeps the chain whole where contents are gone."""

from typing import Literal

import msgspec

from storage.event import ERASURE, Event


class Erasure(msgspec.Struct, omit_defaults=True):
    why: Literal["forget", "prune", "restore"]  # only a forget reaches the server
    erased: list[str]  # digests
    host: str
    user: str
    row: int | None = None  # forget: the id in the journal
    origin: tuple[int, int] | None = None  # forget: its `origin_seq` and `origin_item`, which find it on the server
    before: str | None = None  # prune
    kept_by: str | None = None  # prune: the id of the server that holds all of it


def erasure_of(event: Event) -> Erasure | None:
    """A hook's payload may claim any type, but cannot add facts."""
    if event.type != ERASURE:
        return None
    try:
        return msgspec.json.decode(event.facts, type=Erasure)
    except msgspec.DecodeError:
        return None
