"""Keeping the sums true: whoever changes a row has the server sum its block up again, in the same transaction.

Triggers would need rights that a shipping account lacks. So would DELETE: a sum that is gone has no `timestamp`.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from storage.progress import Advance, shares
from storage.reader import Row
from storage.server import settings, streams, zones
from storage.server.connection import Server
from storage.server.fleet import Views
from storage.server.streams import Stream
from storage.server.sums.rollups import (
    BLOCK,
    EDITION,
    IS_OLD,
    OLD,
    OLDER_TARGETS,
    ROLLUPS,
    TABLES,
    Rollup,
    rows_of_block,
)

_LOCK = "CONCAT('hook-audit sums ', LEFT(DATABASE(), 45))"
_DROP = "UPDATE audit_sums SET timestamp = NULL WHERE"
_DROPPED = (*ROLLUPS, OLDER_TARGETS)
_NAMES = tuple(rollup.name for rollup in _DROPPED)
_FIRST_OLD = "SELECT MIN(id) FROM protokoll WHERE origin_item IS NULL"
# An old script may still answer the rows of its last day.
_LAST_SETTLED = f"SELECT id FROM calls WHERE {IS_OLD} AND timestamp < NOW() - INTERVAL 1 DAY ORDER BY id DESC LIMIT 1"
_OLD_BLOCKS = f"SELECT DISTINCT id DIV {BLOCK} FROM protokoll WHERE {IS_OLD} AND id >= :first AND id < :end"


class Block(NamedTuple):
    table: str
    stream_id: int
    number: int


class State(msgspec.Struct):
    """The sums are complete for all streams, and for the old scripts' rows from `first_old` to before `old_end`."""

    edition: str = ""
    zone: str = ""  # in which those were read
    first_old: int | None = None
    old_end: int = 0


def block_of(table: str, stream_id: int, seq: int) -> Block:
    return Block(table, stream_id, seq // BLOCK)


def state(server: Server, timezone: str | None) -> State | None:
    """As far as it still holds. None where the sums cannot be used."""
    found = _stored_state(server)
    if found.edition != EDITION:
        return None
    now = _fresh_state(server, timezone) if found.old_end else found
    return found if (now.zone, now.first_old) == (found.zone, found.first_old) else now


def renew(server: Server, views: Views, blocks: Iterable[Block]) -> None:
    """The caller holds the lock of their streams."""
    for table, stream_id, number in sorted(blocks) if server.is_mysql else ():
        if server.is_enrolled:
            server.call(f"sum_{table}", stream_id, number)
        else:
            for statement in statements(views, table, str(stream_id), str(number)):
                server.run(statement)


def statements(views: Views, table: str, stream_id: str, block: str) -> Iterator[str]:
    """`stream_id` and `block` are SQL."""
    names = ", ".join(f"'{rollup.name}'" for rollup in _DROPPED if rollup.table == table)
    yield f"{_DROP} roll_up IN ({names}) AND stream_id = {stream_id} AND block = {block}"
    for rollup in ROLLUPS:
        if rollup.table == table:
            yield insertion(views, rollup, stream_id, block, rollup.selection(*rows_of_block(stream_id, block)))


def insertion(views: Views, rollup: Rollup, stream_id: str, block: str, selection: str) -> str:
    key = f"'{rollup.name}', {stream_id}, {block}, ROW_NUMBER() OVER ()"
    sums = views.around(f"SELECT {key}, part.* FROM ({selection}) AS part")
    changes = ", ".join(f"audit_sums.{name} = VALUES({name})" for name in rollup.columns)
    return f"""INSERT IGNORE INTO audit_sums (roll_up, stream_id, block, item, {", ".join(rollup.columns)})
        {sums} ON DUPLICATE KEY UPDATE {changes}"""


def complete(server: Server, timezone: str | None, advance: Advance) -> None:
    """After a migration, the first to come sums up what is there."""
    if server.is_mysql and not server.is_enrolled and _stored_state(server).edition != EDITION:
        catch_up(server, timezone, advance)


def catch_up(server: Server, timezone: str | None, advance: Advance, *, anew: bool = False) -> None:
    """Sums up what no sync has, unless somebody else is at it."""
    if not server.is_mysql or not server.value(f"SELECT GET_LOCK({_LOCK}, 0)"):
        return
    views, (of_streams, of_old_rows) = Views(server, timezone), shares(advance, 2)
    if anew or not (done := state(server, timezone)):
        _store(server, State())
        _sum_streams(server, views, of_streams)
        done = _fresh_state(server, timezone)
    if not done.old_end:
        _store(server, done)
        server.execute(f"{_DROP} stream_id NOT IN (SELECT id FROM audit_streams)")
    end = max(done.old_end, (server.value(views.around(_LAST_SETTLED)) or 0) // BLOCK * BLOCK)
    numbers = server.tuples(_OLD_BLOCKS, {"first": done.old_end, "end": end})
    for at, (number,) in enumerate(numbers):
        renew(server, views, [Block("protokoll", OLD, number)])
        of_old_rows(at, len(numbers))
    _store(server, replace(_fresh_state(server, timezone), old_end=end))
    server.execute(f"DO RELEASE_LOCK({_LOCK})")


def _sum_streams(server: Server, views: Views, advance: Advance) -> None:
    """In short transactions, between which a journal can ship."""
    everyone = [stream for family in streams.families(server) for stream in family.streams]
    for stream, advance_within in zip(everyone, shares(advance, len(everyone)), strict=True):
        with locked(server, stream):
            server.execute(f"{_DROP} roll_up IN :names AND stream_id = :id", {"names": _NAMES, "id": stream.id})
            numbers = _block_numbers(server, stream)
        for number in numbers:
            with locked(server, stream):
                renew(server, views, [Block(table, stream.id, number) for table in TABLES])
            advance_within(number, len(numbers))


@contextmanager
def locked(server: Server, stream: Stream) -> Iterator[None]:
    with server.transaction():
        streams.family_of(server, stream.journal_id, lock=True)
        yield


def are_true(server: Server, views: Views, stream: Stream) -> bool:
    """Whether a stream's sums are those of its rows."""
    numbers = _block_numbers(server, stream)
    for rollup in ROLLUPS:
        sums = f"FROM audit_sums WHERE roll_up = '{rollup.name}' AND stream_id = {stream.id} AND timestamp IS NOT NULL"
        if server.value(f"SELECT 1 {sums} AND block NOT BETWEEN 0 AND {numbers[-1]} LIMIT 1"):
            return False
        for number in numbers:
            held = f"SELECT {', '.join(rollup.columns)} {sums} AND block = {number}"
            due = views.around(rollup.selection(*rows_of_block(str(stream.id), str(number))))
            if not are_alike(server.rows(held), server.rows(due)):
                return False
    return True


def are_alike(held: Iterable[Row], due: Iterable[Row]) -> bool:
    return _comparable(held) == _comparable(due)


def _block_numbers(server: Server, stream: Stream) -> range:
    """From the first event on, since a branch takes over the calls that were open when it began."""
    return range(server.value("SELECT seq FROM audit_streams WHERE id = :id", {"id": stream.id}) // BLOCK + 1)


def _comparable(rows: Iterable[Row]) -> list[str]:
    evened = (row | {"timestamp": row["timestamp"][:19], "durations": sorted(row.get("durations", ""))} for row in rows)
    return sorted(map(repr, evened))


def _stored_state(server: Server) -> State:
    return msgspec.json.decode(settings.get(server, "sums") or "{}", type=State)


def _store(server: Server, state: State) -> None:
    settings.put(server, "sums", msgspec.json.encode(state).decode())


def _fresh_state(server: Server, timezone: str | None) -> State:
    return State(EDITION, zones.current_zone(server, timezone).name, server.value(_FIRST_OLD))
