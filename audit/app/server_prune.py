"""The administrator's erasures on the server."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from storage.errors import Failure
from storage.progress import Advance, shares
from storage.reader import Row
from storage.reads.history import History
from storage.server import machines, pruning, reviews, streams
from storage.server.connection import Server
from storage.server.fleet import Fleet
from storage.server.pruning import Request
from storage.server.shipped import CALLS
from storage.server.streams import Family, Stream


class Asked(NamedTuple):
    request: Request
    rows: list[Row]  # that would lose a text


def refuse(server: Server, names: Sequence[str]) -> None:
    """For good: the server keeps these texts."""
    machines.require_administrator(server)
    waiting = {request.name: request for family in streams.families(server) for request in _waiting(server, family)}
    if unknown := [name for name in names if name not in waiting]:
        raise Failure(f"no erasure {unknown[0]} is waiting; `audit prune --server` lists them")
    for name in names:
        reviews.record(server, waiting[name].stream, "refused", waiting[name].seq)


class ServerPruning:
    """What machines have asked for and, if `before_us` is not 0, whatever is older than that."""

    def __init__(self, server: Server, before_us: int, timezone: str | None, advance: Advance) -> None:
        machines.require_administrator(server)
        self._before_us = before_us
        self.asked: list[Asked] = []
        self.old: dict[Stream, int] = {}  # how many contents of each journal
        self.journals: list[str] = []
        everyone, history = streams.families(server), History(Fleet(server, timezone))
        for family, advance_within in zip(everyone, shares(advance, len(everyone)), strict=True):
            asked = list(_asked(server, history, family))
            self.asked += asked
            if old := len(pruning.old_digests(server, family, before_us, advance_within)):
                self.old[family.streams[-1]] = old
            if asked or old:
                self.journals.append(family.streams[0].journal_id)
        self._old_rows = list(pruning.old_scripts_rows(server, before_us, timezone))
        self.old_rows = sum(len(ids) for _, ids in self._old_rows)

    def run(self, server: Server, advance: Advance) -> None:
        steps = shares(advance, len(self.journals) + len(self._old_rows))
        for journal in self.journals:
            pruning.prune(server, journal, self._before_us, [each.request for each in self.asked], next(steps))
        for table, ids in self._old_rows:
            pruning.erase_old_scripts_rows(server, table, ids, next(steps))


def _waiting(server: Server, family: Family) -> list[Request]:
    return [request for stream in family.streams for request in pruning.waiting(server, stream)]


def _asked(server: Server, history: History, family: Family) -> Iterator[Asked]:
    requests = _waiting(server, family)
    holders = pruning.rows_with_texts(server, family, CALLS) if requests else {}
    for request in requests:
        ids = sorted({id for digest in request.digests for id in holders.get(digest, ())})
        yield Asked(request, history.with_verdicts(list(history.by_ids(ids))))
