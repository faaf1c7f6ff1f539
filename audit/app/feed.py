"""Events for a log shipper: page by page, from where a cursor file says that the last run stopped."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from audit.app import opening
from audit.app.export import expand
from audit.system.home import Home
from storage.batches import batched
from storage.disk import rewrite
from storage.errors import Failure
from storage.event import Content, Event
from storage.reader import Row

Texts = Callable[[str], Content | None]
Page = tuple[str, list[Event], Texts, Row]  # of a journal, by its name, with what each of its lines gains

_PAGE_EVENTS, _POLL_SECONDS = 500, 0.5


class Cursor:
    """For each journal, the last event that was written out, with its hash."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        try:
            data = path.read_bytes() if path and path.exists() else b""
            self._heads = msgspec.json.decode(data.strip() or b"{}", type=dict[str, tuple[int, str]])
        except msgspec.DecodeError as error:
            raise Failure(f"{path} is no cursor of `audit export`; name a new file") from error
        self._save()  # a file that cannot be written must stop the feed before it repeats itself

    def after(self, journal: str) -> tuple[int, str | None]:
        return self._heads.get(journal, (0, None))

    def move(self, journal: str, event: Event) -> None:
        self._heads[journal] = event.seq, event.hash
        self._save()

    def _save(self) -> None:
        if self._path:
            rewrite(self._path, msgspec.json.encode(self._heads) + b"\n")


def feed(
    home: Home, cursor: Cursor, *, since_us: int, from_server: bool, follow: bool, flush: Callable[[], None]
) -> Iterator[Row]:
    """The cursor moves once a page is flushed, so a run that is killed repeats at most one, and loses none."""
    pages = _shipped_pages if from_server else partial(_journal_pages, since_us=since_us)
    for page in pages(home, cursor, _rounds(follow)):
        name, events, texts, more = page
        yield from (_expanded(event, texts) | more for event in events if event.time_us >= since_us)
        flush()
        cursor.move(name, events[-1])


def _rounds(follow: bool) -> Iterator[None]:
    yield
    while follow:
        time.sleep(_POLL_SECONDS)
        yield


def _journal_pages(home: Home, cursor: Cursor, rounds: Iterable[None], since_us: int) -> Iterator[Page]:
    for _ in rounds:
        with opening.reading(home) as reader, reader.snapshot():
            name, (head, _hash) = reader.journal_id(), reader.head()
            after, hash = cursor.after(name)
            if after and getattr(reader.event(after), "hash", None) != hash:
                cause = "it was restored from a backup or rewritten"
                raise Failure(f"the journal no longer has the cursor's event {after}: {cause}; name a new cursor file")
            while after < head:
                first = reader.first_since(since_us, after) or head  # the last, so that the cursor passes the others
                after = min(head, first - 1 + _PAGE_EVENTS)
                if events := list(reader.events(first - 1, after)):
                    yield name, events, reader.text, {}


def _shipped_pages(home: Home, cursor: Cursor, rounds: Iterable[None]) -> Iterator[Page]:
    from storage.server import schema, streams  # with SQLAlchemy
    from storage.server.texts import texts_of

    with opening.server(home) as server:
        schema.require_current(server)
        for _ in rounds:
            for family in streams.families(server):
                for stream in family.streams:
                    after = cursor.after(stream.name)[0]
                    events = streams.own_events(server, stream, after) if after < stream.seq else iter(())
                    more = {"journal": stream.name, "machine": stream.machine}
                    for page in batched(events, _PAGE_EVENTS):
                        yield stream.name, page, texts_of(server, family, page), more


def _expanded(event: Event, texts: Texts) -> Row:
    try:
        return expand(texts, event)
    except (ValueError, msgspec.DecodeError) as error:
        raise Failure(f"event {event.seq} is damaged; run `audit verify`, and restore a backup") from error
