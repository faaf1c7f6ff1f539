"""Sums by target of the commands that name none: the old scripts' and those of format 1.

The server cannot read a command, so an administrator's client does, block by block. Whatever changes a block drops
these sums, and until they are made again a report reads that block's commands itself.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from storage.filters import Condition, with_ids
from storage.progress import Advance
from storage.reader import Row
from storage.reads.targets import UNRECORDED_ON_SERVER
from storage.server import streams
from storage.server.connection import Server
from storage.server.fleet import Views
from storage.server.streams import Stream
from storage.server.sums import keeping
from storage.server.sums.rollups import BLOCK, OLD, OLDER_TARGETS, TOOLS, rows_of_block

TargetsOf = Callable[[Row], list[str]]  # takes `assistant`, `tool_name` and `request`

_READ = f"FROM audit_sums WHERE roll_up = '{OLDER_TARGETS.name}' AND timestamp IS NOT NULL"
# Among the sums of `TOOLS`:
UNREAD: Condition = f"{UNRECORDED_ON_SERVER} AND (stream_id, block) NOT IN (SELECT stream_id, block {_READ})", {}
_UNREAD_BLOCKS = f"""SELECT DISTINCT stream_id, block FROM audit_sums
    WHERE roll_up = '{TOOLS.name}' AND timestamp IS NOT NULL AND {UNREAD[0]}"""


def sum_up(server: Server, timezone: str | None, targets_of: TargetsOf, advance: Advance) -> None:
    """The blocks that lack these sums."""
    if not (server.is_mysql and keeping.state(server, timezone)):
        return
    views, blocks = Views(server, timezone), server.tuples(_UNREAD_BLOCKS)
    known = {stream.id: stream for family in streams.families(server) for stream in family.streams}
    for at, (stream_id, number) in enumerate(blocks):
        with keeping.locked(server, known[stream_id]) if stream_id in known else nullcontext():
            selection, names = _selection(server, views, stream_id, number, targets_of)
            server.execute(keeping.insertion(views, OLDER_TARGETS, str(stream_id), str(number), selection), names)
        advance(at, len(blocks))


def are_true(server: Server, views: Views, stream: Stream, targets_of: TargetsOf) -> bool:
    of_stream = f"{_READ} AND stream_id = {stream.id}"
    for (number,) in server.tuples(f"SELECT DISTINCT block {of_stream}"):
        selection, names = _selection(server, views, stream.id, number, targets_of)
        held = server.rows(f"SELECT {', '.join(OLDER_TARGETS.columns)} {of_stream} AND block = {number}")
        if not keeping.are_alike(held, server.rows(views.around(selection), names)):
            return False
    return True


def forget(server: Server, rows: Condition) -> None:
    """Nothing may remain of what was read from these rows of `protokoll`, whose requests are being erased."""
    if server.is_mysql:
        blocks = f"SELECT COALESCE(stream_id, {OLD}), COALESCE(origin_seq, id) DIV {BLOCK} FROM protokoll"
        sums = f"roll_up = '{OLDER_TARGETS.name}' AND (stream_id, block) IN ({blocks} WHERE {rows[0]})"
        server.execute(f"UPDATE audit_sums SET timestamp = NULL, targets = NULL WHERE {sums}", rows[1])


def _selection(
    server: Server, views: Views, stream_id: int, number: int, targets_of: TargetsOf
) -> tuple[str, dict[str, Any]]:
    """Commands that reach nothing have a sum too, so a block that was read always has one."""
    within, position = rows_of_block(str(stream_id), str(number))
    commands = f"{within} AND {UNRECORDED_ON_SERVER}"
    ids = defaultdict[str, list[int]](list)
    for row in server.rows(views.around(f"SELECT id, assistant, tool_name, request FROM calls WHERE {commands}")):
        if targets := targets_of(row):
            ids[" ".join(targets)].append(row["id"])
    names = {f"targets_{at}": targets for at, targets in enumerate(ids)}
    cases = " ".join(f"WHEN {with_ids(ids[targets])[0]} THEN :{name}" for name, targets in names.items())
    key = f"CASE {cases} WHEN TRUE THEN '' END COLLATE utf8mb4_bin"
    return OLDER_TARGETS.selection(commands, position, targets=key), names
