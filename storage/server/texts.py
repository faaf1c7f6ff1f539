"""The texts of many events, in few statements."""

from collections.abc import Callable, Iterable
from functools import cache

import msgspec

from storage.event import Content, Event
from storage.server import contents, streams
from storage.server.connection import Server
from storage.server.streams import Family


def texts_of(server: Server, family: Family, events: Iterable[Event]) -> Callable[[str], Content | None]:
    """Gives a digest's text or, if a secret was erased from it, what took its place."""
    digests = {digest for event in events for digest in _without_files(event).digests()}
    held = {content.digest: content for content in contents.fetch(server, family.root_id, digests)}
    replacements = cache(lambda: streams.replacements(server, family.ids))

    def text(digest: str) -> Content | None:
        content = (
            held.get(digest) if digest in digests else next(contents.fetch(server, family.root_id, [digest]), None)
        )
        return text(replacements()[digest]) if not content and digest in replacements() else content

    return text


def _without_files(event: Event) -> Event:
    facts = msgspec.json.decode(event.facts, type=dict[str, msgspec.Raw])
    texts = {name: value for name, value in facts.items() if name in ("calls", "payload", "turn", "verdicts", "faults")}
    return event._replace(facts=msgspec.json.encode(texts).decode())
