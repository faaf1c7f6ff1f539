"""The administrator's erasures on the server."""

from storage.errors import Failure
from storage.progress import Advance, shares
from storage.server import pruning, schema, streams
from storage.server.connection import Server


class ServerPruning:
    """What machines have asked for and, if `before_us` is not 0, whatever is older than that."""

    def __init__(self, server: Server, before_us: int, timezone: str | None, advance: Advance) -> None:
        if server.is_enrolled:
            raise Failure("a machine's account cannot erase on the server; set AUDIT_SERVER_URL to the administrator's")
        schema.require_current(server)
        self._before_us = before_us
        self.asked: list[tuple[streams.Stream, int]] = []  # with the number of its erasures
        self.old, self.journals = 0, list[str]()
        everyone = streams.families(server)
        for family, advance_within in zip(everyone, shares(advance, len(everyone)), strict=True):
            asked = [(each, count) for each in family.streams if (count := pruning.count_waiting(server, each))]
            old = len(pruning.old_digests(server, family, before_us, advance_within))
            self.asked += asked
            self.old += old
            self.journals += [family.streams[0].journal_id] if asked or old else []
        self._old_rows = list(pruning.old_scripts_rows(server, before_us, timezone))
        self.old_rows = sum(len(ids) for _, ids in self._old_rows)

    def run(self, server: Server, advance: Advance) -> None:
        steps = shares(advance, len(self.journals) + len(self._old_rows))
        for journal in self.journals:
            pruning.prune(server, journal, self._before_us, next(steps))
        for table, ids in self._old_rows:
            pruning.erase_old_scripts_rows(server, table, ids, next(steps))
