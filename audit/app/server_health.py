"""What `audit doctor` says about the server."""

from contextlib import closing

from audit.model.assistant import Findings
from audit.system.home import Home
from storage.clock import now_us
from storage.reader import Reader
from storage.server import schema, streams
from storage.server.address import Address
from storage.server.connection import connected

_ACCEPTABLE_LAG_MINUTES = 60


def examine_server(home: Home, address: Address) -> Findings:
    with closing(Reader.open(home.journal)) as reader, connected(address) as server:
        at = streams.position(server, reader) if schema.revision(server) else None
        refused = streams.open_refusals(server, at.stream) if at and at.stream else []
        shipped = at.seq if at else 0
        behind = reader.head()[0] - shipped
        waiting_since = streams.oldest_unshipped_us(reader, shipped)
    minutes = (now_us() - waiting_since) // 60_000_000 if waiting_since else 0
    if refused:
        yield "problem", f"the server refuses event {refused[0]}; `audit sync` says why"
    if minutes > _ACCEPTABLE_LAG_MINUTES:
        remedy = "run `audit sync`, and `audit schedule` to keep it so"
        yield "problem", f"events have waited for up to {minutes:,} minutes ({behind:,} in all); {remedy}"
    elif not refused:
        yield "ok", f"{address}; events not shipped yet: {behind:,}"
