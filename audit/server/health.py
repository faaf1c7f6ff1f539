"""What `audit doctor` says about the server."""

from contextlib import closing
from typing import TYPE_CHECKING

from audit.config.loading import load_for_hooks
from audit.home import Home
from audit.server.access import server_address
from storage.clock import now_us
from storage.reader import Reader
from storage.server import schema, streams
from storage.server.connection import connected

if TYPE_CHECKING:
    from audit.doctor import Findings

_ACCEPTABLE_LAG_MINUTES = 60


def examine_server(home: Home) -> "Findings":
    if not (address := server_address(home, load_for_hooks(home)[0].server)):
        yield "note", "none is configured, so the journal is the only copy"
        return
    with closing(Reader.open(home.journal)) as reader, connected(address) as server:
        at = streams.position(server, reader) if schema.revision(server) else None
        refused = streams.open_refusals(server, at.stream) if at and at.stream else []
        shipped = at.seq if at else 0
        behind = reader.head()[0] - shipped
        # An imported event carries the time of its call, which says nothing of how long it has waited.
        sql = 'SELECT time_us FROM events WHERE seq > ? AND facts NOT LIKE \'%"source":"import"%\' ORDER BY seq'
        waiting_since = reader.value(sql, (shipped,))
    minutes = (now_us() - waiting_since) // 60_000_000 if waiting_since else 0
    if refused:
        yield "problem", f"the server refuses event {refused[0]}; `audit sync` says why"
    if minutes > _ACCEPTABLE_LAG_MINUTES:
        remedy = "run `audit sync`, and `audit schedule` to keep it so"
        yield "problem", f"events have waited for up to {minutes:,} minutes ({behind:,} in all); {remedy}"
    elif not refused:
        yield "ok", f"{address}; events not shipped yet: {behind:,}"
