"""Shipping, exactly once: events, contents, rows and the stream's position move in one transaction."""

import random
import time
from collections.abc import Callable
from functools import cached_property, partial

from storage import fold
from storage.batches import batched
from storage.clock import now_us, timestamp
from storage.errors import Failure, JournalBehind
from storage.progress import Advance
from storage.reader import Reader, Row
from storage.server import schema, streams, zones
from storage.server.batch import Batch
from storage.server.connection import Server
from storage.server.errors import Deadlock, Refused
from storage.server.fleet import Views
from storage.server.layout import Layout
from storage.server.shipped import SHIPPED
from storage.server.streams import Family, Position, Stream
from storage.server.sums import keeping

_TRIES, _LONGEST_PAUSE_SECONDS = 20, 0.5  # on a cluster, of two that write one row at once, one must start again
_RETRIES_AT_ONCE = 500


class Sync:
    def __init__(
        self, reader: Reader, server: Server, timezone: str | None = None, ships_secrets: bool = False
    ) -> None:
        self._reader, self._server, self._timezone, self._ships_secrets = reader, server, timezone, ships_secrets
        self._views = Views(server, timezone)
        self.departure: Position | None = None  # where the journal has left the stream that it was in
        self.refused: dict[int, Refused] = {}  # by event

    def run(self, advance: Advance = lambda seq, goal: None) -> None:
        """`advance` is told after each transaction how far the server is."""
        schema.upgrade(self._server)
        if not self._server.value("SELECT 1 FROM audit_streams LIMIT 1"):
            keeping.complete(self._server, self._timezone, advance)
        self._ship(advance)
        keeping.complete(self._server, self._timezone, advance)  # on a large server, it must not hold up shipping

    def _ship(self, advance: Advance) -> None:
        stream = None
        while not (stream and stream.is_finished):
            if not stream and not self._find_stream():
                return
            if stream := self._in_transaction(self._ship_next):
                advance(stream.seq, stream.goal_seq)
        seqs = streams.open_refusals(self._server, stream)
        for some in batched(seqs, _RETRIES_AT_ONCE):
            self._in_transaction(partial(self._ship_again, some))

    def _find_stream(self) -> bool:
        """False where the journal has only lost events, and has none yet to go on with."""
        at = streams.position(self._server, self._reader)
        if at.is_tip:
            return True
        self.departure = at if at.stream else None
        if at.seq == self._reader.head()[0]:
            return False
        streams.branch(self._server, self._reader, at)
        ours = streams.position(self._server, self._reader).stream
        if not ours or (at.stream and ours.id == at.stream.id):
            raise Failure("the server holds another chain under this journal's id; run `audit verify --server`")
        return True

    def _in_transaction(self, step: Callable[[Family, Stream], Stream]) -> Stream | None:
        """None where a copy of this journal has just moved the stream on."""
        for tries_left in reversed(range(_TRIES)):
            try:
                with self._server.transaction():
                    at = streams.position(self._server, self._reader, lock=True)
                    with self._reader.snapshot():
                        return step(at.family, at.stream) if at.stream and at.is_tip else None
            except Deadlock:
                if not tries_left:
                    raise
                time.sleep(random.uniform(0, _LONGEST_PAUSE_SECONDS))
        return None

    def _ship_next(self, family: Family, stream: Stream) -> Stream:
        if fold.is_outdated(self._reader):
            raise JournalBehind(self._reader.path)
        goal = fold.position(self._reader)
        news: Row = streams.place(self._reader) | {"synced_at": timestamp(now_us()), "goal_seq": goal}
        if goal > stream.seq:
            news["old_until"] = max(filter(None, (stream.old_until, self._layouts[0].newest_old_time())), default=None)
            batch = self._batch(family, stream._replace(old_until=news["old_until"]))
            last = batch.ship(goal)
            keeping.renew(self._server, self._views, batch.touched)
            for seq in batch.refused:
                streams.mark_refusal(self._server, stream, seq, is_open=True)
            news |= {"seq": last.seq, "hash": last.hash}
        stream = stream._replace(**news)
        streams.move(self._server, stream)
        return stream

    def _ship_again(self, seqs: list[int], family: Family, stream: Stream) -> Stream:
        batch = self._batch(family, stream)
        batch.ship_again(filter(None, map(self._reader.event, seqs)))
        keeping.renew(self._server, self._views, batch.touched)
        for seq in set(seqs) - batch.refused.keys():
            streams.mark_refusal(self._server, stream, seq, is_open=False)
        self.refused |= batch.refused
        return stream

    def _batch(self, family: Family, stream: Stream) -> Batch:
        if adopted := next((layout for layout in self._layouts if layout.is_adopted), None):
            zones.note_use(self._server, adopted.zone)
        return Batch(self._reader, self._server, family, stream, self._layouts, self._ships_secrets)

    @cached_property
    def _layouts(self) -> list[Layout]:
        return [Layout(self._server, table, self._timezone) for table in SHIPPED]
