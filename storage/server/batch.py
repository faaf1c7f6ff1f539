"""What one transaction ships: a stretch of events with their contents, erasures and rows."""

from collections.abc import Iterable, Iterator, Sequence

from storage.batches import batched
from storage.erasure_facts import erasure_of
from storage.errors import Failure
from storage.event import Content, Event
from storage.reader import Reader
from storage.reads.files import is_secret, is_withheld
from storage.server import contents, erasing
from storage.server.connection import Inserter, Server
from storage.server.errors import Refused
from storage.server.layout import Layout
from storage.server.rows import RowShipper
from storage.server.streams import Family, Stream
from storage.server.sums.keeping import Block, block_of
from storage.server.sums.rollups import BLOCK, DENIAL

MAX_EVENTS, _MAX_BYTES = 8000, 32 << 20
_EVENTS_AHEAD = 64


class Batch:
    def __init__(
        self,
        reader: Reader,
        server: Server,
        family: Family,
        stream: Stream,
        layouts: Sequence[Layout],
        ships_secrets: bool,
    ) -> None:
        self._reader, self._server, self._family, self._stream = reader, server, family, stream
        self._layouts, self._ships_secrets = layouts, ships_secrets
        self.refused: dict[int, Refused] = {}
        self.touched: set[Block] = set()
        self._refuse = self.refused.setdefault
        self._events = Inserter(server, "audit_events", ("stream_id", *Event._fields), self._refuse)
        self._contents = Inserter(server, "audit_contents", contents.COLUMNS, self._refuse)
        self._seen: set[str] = set()
        self._texts: dict[str, bytes] = {}
        self._at_hand: dict[str, Content] = {}
        self._size = 0

    def ship(self, goal: int) -> Event:
        """Returns the last event shipped."""
        after, event = self._stream.seq, None
        for event in self._reading_ahead(self._reader.events(after, min(goal, after + MAX_EVENTS))):
            self._add_event(event)
            self._add_parts(event, may_be_there=False)
            if self._size > _MAX_BYTES or self._is_good_end(event.seq):
                break
        if not event:
            raise Failure(f"event {after + 1} is missing from the journal; `audit verify` tells more")
        self._flush()
        for rows in self._row_shippers():
            rows.ship(self._reader, after, event.seq)
        self._server.settle()
        return event

    def ship_again(self, events: Iterable[Event]) -> None:
        """Make up for whatever the server refused of these events, and leave the rest as it is."""
        for event in events:
            if not any(self._family.events(self._server, self._stream, [event.seq])):
                self._add_event(event)
            self._add_parts(event, may_be_there=True)
            self._flush()
            for rows in self._row_shippers():
                rows.ship_again(self._reader, event.seq)
            self._texts.clear()
        self._server.settle()

    def _reading_ahead(self, events: Iterator[Event]) -> Iterator[Event]:
        for some in batched(events, _EVENTS_AHEAD):
            self._at_hand = self._reader.short_texts([digest for event in some for digest in event.digests()])
            yield from some

    def _is_good_end(self, seq: int) -> bool:
        """A block that two batches share is summed up twice."""
        is_half_full = self._size > _MAX_BYTES // 2 or seq - self._stream.seq > MAX_EVENTS // 2
        return is_half_full and seq % BLOCK == BLOCK - 1

    def _add_event(self, event: Event) -> None:
        self._events.add(event.seq, (self._stream.id, *event), len(event.facts))
        self._size += len(event.facts)
        if DENIAL in event.facts:
            self.touched.add(block_of("audit_events", self._stream.id, event.seq))

    def _add_parts(self, event: Event, may_be_there: bool) -> None:
        for digest in event.digests():
            if digest not in self._seen and (content := self._at_hand.get(digest) or self._reader.content(digest)):
                self._seen.add(digest)
                self._add_content(event.seq, content, may_be_there)
        if (erasure := erasure_of(event)) and erasure.reaches_server and not self._server.is_enrolled:
            self._flush()
            self._seen.difference_update(erasure.digests)
            try:
                erasing.erase(self._server, self._family, erasure.digests)
            except Refused as refusal:
                self._refuse(event.seq, refusal)

    def _add_content(self, seq: int, content: Content, may_be_there: bool) -> None:
        """A text is salted, and so all but never shipped before; a file may well be."""
        root, is_file = self._family.root_id, not content.salt
        if is_file and self._is_withheld(content.digest):
            return
        if not is_file:
            self._texts[content.digest] = content.plain()
        held = contents.held_pieces(self._server, root, [content.digest]) if is_file or may_be_there else ()
        for piece in contents.pieces(root, content):
            if piece[1:3] not in held:
                self._contents.add(seq, piece, len(piece[-1]))
        self._size += content.size

    def _text_of(self, digest: str) -> bytes | None:
        """What was pruned here after it was shipped is taken from the server."""
        if text := self._texts.get(digest):
            return text
        if self._is_withheld(digest):
            return None
        if digest not in self._seen and contents.was_erased(self._server, self._family.root_id, digest):
            return None
        content = self._reader.content(digest) or next(
            contents.fetch(self._server, self._family.root_id, [digest]), None
        )
        return content.plain() if content and content.is_intact() else None

    def _is_withheld(self, digest: str) -> bool:
        return is_withheld(self._reader, digest) if self._ships_secrets else is_secret(self._reader, digest)

    def _row_shippers(self) -> Iterator[RowShipper]:
        """They point back here. If they were kept, the cycle would hold this batch's texts long after its end."""
        for layout in self._layouts:
            yield RowShipper(
                self._server, self._family, self._stream, layout, self._text_of, self._refuse, self.touched
            )

    def _flush(self) -> None:
        self._events.flush()
        self._contents.flush()
