"""Watching the fleet: each journal's state, and settling the alarms that the administrator has looked into."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from audit.app import opening
from audit.system.home import Home
from storage.clock import microseconds, parse_timestamp
from storage.errors import Failure
from storage.oversight_facts import OBSERVING
from storage.reader import Row
from storage.reads.history import History
from storage.server import machines, oversight, pruning, reviews, schema, streams
from storage.server.connection import Server
from storage.server.fleet import Fleet
from storage.server.oversight import Guarding
from storage.server.streams import Stream


class Status(NamedTuple):
    journals: list[Row]
    unheard: list[str]  # machines that have shipped nothing since they were enrolled


class Missed(NamedTuple):
    calls: int
    rows: list[Row]  # of as many as the events name


def status(home: Home, stale_after: timedelta) -> Status:
    with opening.server(home) as server:
        schema.require_current(server)
        everyone = streams.families(server)
        guarding = _guarding(server, stale_after)
        refusals = {stream: len(streams.open_refusals(server, stream)) for stream in guarding}
        erasures = {stream: len(pruning.waiting(server, stream)) for stream in guarding}
        retired = {stream for stream in guarding if stream.seq in reviews.seqs(server, stream, "retired")}
        enrolled = {} if server.is_enrolled else machines.enrolled(server)
    replaced = streams.replaced(everyone)
    unheard = {stream for stream in guarding if stream.synced_at < enrolled.get(stream.machine or "", "")}

    def row(stream: Stream) -> Row:
        guard = guarding[stream]
        off = list(guard.rules.off) if guard.rules else []
        states = {
            "replaced": stream in replaced,
            "revoked": stream.machine and stream.machine not in enrolled and not server.is_enrolled,
            "retired": stream in retired,
            "no hooks": guard.hooks and guard.hooks.are_gone,
            "missed calls": guard.missed,
            "stale": datetime.now(UTC) - parse_timestamp(stream.synced_at) > stale_after,
            "not heard from": stream in unheard,
            "bad policy": guard.policy_mistake,
            "alerts wait": guard.is_stuck,
            "refused": refusals[stream],
            "unfinished": not stream.is_finished,
            "observing": OBSERVING in off,
        }
        state = next((name for name, holds in states.items() if holds), "ok")
        progress = {"events": stream.seq, "refused": refusals[stream], "last_sync": stream.synced_at}
        more = {"off": off, "missed_calls": guard.missed, "waiting_erasures": erasures[stream]}
        return {"journal": stream.name, "machine": stream.machine, **stream.place, **progress, "state": state, **more}

    rows = sorted(map(row, guarding), key=lambda row: (row["host"], row["user"], row["last_sync"]))
    return Status(rows, sorted(set(enrolled) - {stream.machine for stream in guarding if stream not in unheard}))


def retire(home: Home, journal: str) -> Stream:
    with opening.server(home, "write") as server:
        machines.require_administrator(server)
        stream = _named(server, journal)
        reviews.record(server, stream, "retired", stream.seq)
    return stream


def missed(home: Home, within: timedelta, journal: str | None, *, accept: bool) -> Missed:
    """Accepts just what it returns, whatever is shipped meanwhile."""
    with opening.server(home, "write" if accept else "read") as server:
        history = History(Fleet(server, opening.configuration(home).server.timezone))
        only = journal and _named(server, journal).id
        found = {
            stream: guard
            for stream, guard in _guarding(server, within).items()
            if guard.missed and only in (None, stream.id)
        }
        rows = list(history.by_ids([id for guard in found.values() for id in oversight.missed_rows(server, guard)]))
        if accept:
            machines.require_administrator(server)
            for stream, guard in found.items():
                reviews.record(server, stream, "accepted", guard.last_missed_seq)
    return Missed(sum(guard.missed for guard in found.values()), rows)


def _guarding(server: Server, within: timedelta) -> dict[Stream, Guarding]:
    return oversight.guarding(server, streams.families(server), microseconds(datetime.now(UTC) - within))


def _named(server: Server, name: str) -> Stream:
    everyone = [stream for family in streams.families(server) for stream in family.streams]
    exact = [stream for stream in everyone if stream.name == name]
    matches = exact or [stream for stream in everyone if stream.name.startswith(name)]
    if len(matches) != 1:
        raise Failure(f"{name} does not name one journal; take its id from `audit server status`")
    return matches[0]
