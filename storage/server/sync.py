"""Shipping, exactly once: events, contents, rows and the stream's position move in one transaction."""

from collections.abc import Iterator

from sqlalchemy import Connection, bindparam, insert, select, update

from storage import fold
from storage.clock import now_us, timestamp
from storage.errors import JournalBehind
from storage.event import Content, Event
from storage.reader import Reader, Row
from storage.server import schema, streams, tables

_BATCH_EVENTS, _BATCH_BYTES = 1000, 8 << 20
_PIECE_BYTES = 1 << 20  # twice that on the wire, against MariaDB's default packet of 16 MiB

_ROWS = """SELECT protokoll.*, :stream AS stream_id, origin_seq, origin_item, changed_seq
    FROM calls JOIN protokoll USING (id) WHERE {}"""
_NEW_ROWS = _ROWS.format("origin_seq > :after AND origin_seq <= :until ORDER BY origin_seq, origin_item")
_CHANGED_ROWS = _ROWS.format(
    "changed_seq > origin_seq AND changed_seq > :after AND changed_seq <= :until AND +origin_seq <= :after"
)
_ORIGIN = ("stream_id", "origin_seq", "origin_item")


def sync(reader: Reader, connection: Connection) -> int:
    """Returns the number of events shipped."""
    schema.upgrade(connection)
    head, _ = reader.head()
    with connection.begin():
        at = streams.position(connection, reader)
    if not at.is_tip and at.seq < head:
        streams.branch(connection, reader, at)
    shipped = 0
    while count := _ship_next(reader, connection, head):
        shipped += count
    return shipped


def _ship_next(reader: Reader, connection: Connection, head: int) -> int:
    with connection.begin():
        ours = tables.streams.c.journal_id == reader.journal_id()
        connection.execute(select(tables.streams.c.id).where(ours).with_for_update())
        with reader.snapshot():
            if not fold.is_current(reader):
                raise JournalBehind(reader.path)
            at = streams.position(connection, reader)
            progress: Row = {"synced_at": timestamp(now_us())}
            events, contents = _next_batch(reader, at.seq, head) if at.is_tip else ([], {})
            if events:
                _ship_events(connection, at, events, contents)
                _ship_rows(reader, connection, at, events[-1].seq)
                progress |= {"seq": events[-1].seq, "hash": events[-1].hash}
        connection.execute(update(tables.streams).where(tables.streams.c.id == at.stream_id).values(progress))
    return len(events)


def _next_batch(reader: Reader, after: int, head: int) -> tuple[list[Event], dict[str, Content]]:
    events, contents, size = [], {}, 0
    for event in reader.events(after, min(head, after + _BATCH_EVENTS)):
        events.append(event)
        for content in filter(None, map(reader.content, event.digests())):
            contents[content.digest] = content
            size += len(content.data)
        if size > _BATCH_BYTES:
            break
    return events, contents


def _ship_events(
    connection: Connection, at: streams.Position, events: list[Event], contents: dict[str, Content]
) -> None:
    connection.execute(insert(tables.events), [{"stream_id": at.stream_id, **event._asdict()} for event in events])
    stored = tables.contents.c
    held = set(
        connection.scalars(select(stored.digest).where(stored.stream_id == at.stream_id, stored.digest.in_(contents)))
    )
    if pieces := [piece for digest in contents.keys() - held for piece in _pieces(at, contents[digest])]:
        connection.execute(insert(tables.contents), pieces)


def _pieces(at: streams.Position, content: Content) -> Iterator[Row]:
    for piece, start in enumerate(range(0, len(content.data) or 1, _PIECE_BYTES)):
        data = content.data[start : start + _PIECE_BYTES]
        yield {**content._asdict(), "stream_id": at.stream_id, "piece": piece, "data": data}


def _ship_rows(reader: Reader, connection: Connection, at: streams.Position, until: int) -> None:
    """A row goes with the event that created it, so that the server's ids follow the journal's order."""
    table, span = tables.protokoll, {"stream": at.stream_id, "after": at.seq, "until": until}
    change = update(table).where(*(table.c[name] == bindparam(f"its_{name}") for name in _ORIGIN))
    from_before_the_branch = []
    for row in reader.rows(_CHANGED_ROWS, span):
        del row["id"]
        if not connection.execute(change, row | {f"its_{name}": row[name] for name in _ORIGIN}).rowcount:
            from_before_the_branch.append(row)
    new = [{name: row[name] for name in table.c.keys()} for row in reader.rows(_NEW_ROWS, span)]  # noqa: SIM118
    if rows := from_before_the_branch + new:
        connection.execute(insert(table), rows)
