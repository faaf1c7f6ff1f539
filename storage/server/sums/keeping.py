"""Keeping the sums true: whoever changes a row has the server sum its block up again, in the same transaction.

Triggers would need rights that a shipping account lacks. So would DELETE: a sum that is gone has no `timestamp`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from storage.reader import Row
from storage.server import settings, streams, zones
from storage.server.connection import Server
from storage.server.fleet import Views
from storage.server.streams import Stream
from storage.server.sums.rollups import BLOCK, EDITION, IS_OLD, OLD, ROLLUPS, TABLES, Rollup

_LOCK = "CONCAT('hook-audit sums ', LEFT(DATABASE(), 45))"
_FIRST_OLD = f"SELECT MIN(id) FROM protokoll WHERE {IS_OLD}"
# An old script may still answer the rows of its last day.
_LAST_SETTLED = f"SELECT id FROM calls WHERE {IS_OLD} AND timestamp < NOW() - INTERVAL 1 DAY ORDER BY id DESC LIMIT 1"
_OLD_BLOCKS = f"SELECT DISTINCT id DIV {BLOCK} FROM protokoll WHERE {IS_OLD} AND id >= :first AND id < :end"


class Block(NamedTuple):
    table: str
    stream_id: int
    number: int


Track = Callable[[list[Block]], Iterable[Block]]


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
    rollups = [rollup for rollup in ROLLUPS if rollup.table == table]
    names = ", ".join(f"'{rollup.name}'" for rollup in rollups)
    yield f"""UPDATE audit_sums SET timestamp = NULL
        WHERE roll_up IN ({names}) AND stream_id = {stream_id} AND block = {block}"""
    for rollup in rollups:
        key = f"'{rollup.name}', {stream_id}, {block}, ROW_NUMBER() OVER ()"
        selection = views.around(f"SELECT {key}, part.* FROM ({_selection(rollup, stream_id, block)}) AS part")
        changes = ", ".join(f"audit_sums.{name} = VALUES({name})" for name in rollup.columns)
        yield f"""INSERT IGNORE INTO audit_sums (roll_up, stream_id, block, item, {", ".join(rollup.columns)})
            {selection} ON DUPLICATE KEY UPDATE {changes}"""


def complete(server: Server, timezone: str | None) -> None:
    """After a migration, the first to come sums up what is there."""
    if server.is_mysql and not server.is_enrolled and _stored_state(server).edition != EDITION:
        catch_up(server, timezone)


def catch_up(server: Server, timezone: str | None, *, anew: bool = False, track: Track = iter) -> None:
    """Sums up what no sync has, unless somebody else is at it."""
    if not server.is_mysql or not server.value(f"SELECT GET_LOCK({_LOCK}, 0)"):
        return
    views, now = Views(server, timezone), _fresh_state(server, timezone)
    done = None if anew else state(server, timezone)
    first = done.old_end if done else 0
    now.old_end = max(first, (server.value(views.around(_LAST_SETTLED)) or 0) // BLOCK * BLOCK)
    if not first:
        settings.put(server, "sums", msgspec.json.encode(done or State()).decode())
        server.execute(f"UPDATE audit_sums SET timestamp = NULL WHERE {f'stream_id = {OLD}' if done else 'TRUE'}")
    everyone = {stream.id: stream for family in streams.families(server) for stream in family.streams}
    blocks = [] if done else [block for stream in everyone.values() for block in _blocks(stream)]
    old = server.tuples(_OLD_BLOCKS, {"first": first, "end": now.old_end})
    for block in track(blocks + [Block("protokoll", OLD, number) for (number,) in old]):
        with server.transaction():
            if block.stream_id != OLD:
                streams.family_of(server, everyone[block.stream_id].journal_id, lock=True)
            renew(server, views, [block])
    settings.put(server, "sums", msgspec.json.encode(now).decode())
    server.execute(f"DO RELEASE_LOCK({_LOCK})")


def are_true(server: Server, views: Views, stream: Stream) -> bool:
    """Whether a stream's sums are those of its rows."""
    for rollup in ROLLUPS:
        for number in {block.number for block in _blocks(stream)}:
            where = f"roll_up = '{rollup.name}' AND stream_id = {stream.id} AND block = {number}"
            held = f"SELECT {', '.join(rollup.columns)} FROM audit_sums WHERE {where} AND timestamp IS NOT NULL"
            due = views.around(_selection(rollup, str(stream.id), str(number)))
            if _comparable(server.rows(held)) != _comparable(server.rows(due)):
                return False
    return True


def _selection(rollup: Rollup, stream_id: str, block: str) -> str:
    whose, position = (IS_OLD, "id") if stream_id == str(OLD) else (f"stream_id = {stream_id}", "origin_seq")
    within = f"{position} >= {block} * {BLOCK} AND {position} < ({block} + 1) * {BLOCK}"
    return rollup.selection(f"{whose} AND {within}", position)


def _blocks(stream: Stream) -> list[Block]:
    """From the first event on, since a branch takes over the calls that were open when it began."""
    return [Block(table, stream.id, number) for number in range(stream.seq // BLOCK + 1) for table in TABLES]


def _comparable(rows: Iterable[Row]) -> list[str]:
    evened = (row | {"timestamp": row["timestamp"][:19], "durations": sorted(row.get("durations", ""))} for row in rows)
    return sorted(map(repr, evened))


def _stored_state(server: Server) -> State:
    return msgspec.json.decode(settings.get(server, "sums") or "{}", type=State)


def _fresh_state(server: Server, timezone: str | None) -> State:
    return State(EDITION, zones.current_zone(server, timezone).name, server.value(_FIRST_OLD))
