"""What `audit doctor` says about the server."""

from contextlib import closing
from typing import TYPE_CHECKING

from audit.config.loading import load_for_hooks
from audit.home import Home
from audit.server.address import server_url
from storage.clock import now_us
from storage.reader import Reader

if TYPE_CHECKING:
    from audit.doctor import Findings

_ACCEPTABLE_LAG_MINUTES = 60


def examine_server(home: Home) -> "Findings":
    if not (url := server_url(home, load_for_hooks(home)[0].server)):
        yield "note", "none is configured, so the journal is the only copy"
        return
    from sqlalchemy import inspect

    from storage.server import streams, tables
    from storage.server.connection import connected

    with closing(Reader.open(home.journal)) as reader, connected(url) as connection:
        has_schema = inspect(connection).has_table(tables.streams.name)
        shipped = streams.position(connection, reader).seq if has_schema else 0
        oldest, behind = reader.event(shipped + 1), reader.head()[0] - shipped
    minutes = (now_us() - oldest.time_us) // 60_000_000 if oldest else 0
    if minutes > _ACCEPTABLE_LAG_MINUTES:
        yield "problem", f"{behind:,} events have waited for up to {minutes:,} minutes; run `audit sync`"
    else:
        yield "ok", f"reachable; {behind:,} events are not shipped yet"
