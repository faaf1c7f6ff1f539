"""How each journal is guarded, by the events that it has shipped."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from storage.event import Event
from storage.oversight_facts import TYPES, Hooks, Rules, oversight_of
from storage.server import reviews
from storage.server.connection import Server
from storage.server.streams import Family, Stream

_EVENTS = f"SELECT stream_id, {', '.join(Event._fields)} FROM audit_events WHERE type IN :types ORDER BY 1, 2"


class Guarding(Struct):
    stream_ids: tuple[int, ...]  # that its chain runs through
    hooks: Hooks | None = None
    rules: Rules | None = None
    policy_mistake: str | None = None
    is_stuck: bool = False
    missed: int = 0  # calls that the administrator has not accepted
    missed_origins: list[tuple[int, int]] = []
    last_missed_seq: int = 0


def guarding(server: Server, everyone: list[Family], missed_since_us: int) -> dict[Stream, Guarding]:
    events = defaultdict[int, list[Event]](list)
    for id, *columns in server.tuples(_EVENTS, {"types": TYPES}):
        events[id].append(Event._make(columns))
    found = {}
    for family in everyone:
        for stream in family.streams:
            found[stream] = state = Guarding(tuple(each.id for each in family.lineage(stream)))
            accepted = max(reviews.seqs(server, stream, "accepted"), default=0)
            for each, until in family.spans(stream):
                for event in (event for event in events[each.id] if event.seq <= until):
                    _take_in(state, event, counts=event.seq > accepted and event.time_us >= missed_since_us)
    return found


def missed_rows(server: Server, state: Guarding) -> Iterator[int]:
    sql = "SELECT id FROM protokoll WHERE stream_id IN :ids AND origin_seq = :seq AND origin_item = :item"
    for seq, item in state.missed_origins:
        yield from (id for (id,) in server.tuples(sql, {"ids": state.stream_ids, "seq": seq, "item": item}))


def _take_in(state: Guarding, event: Event, *, counts: bool) -> None:
    """`counts` says whether its missed calls do."""
    fact = oversight_of(event)
    state.hooks = fact.hooks or state.hooks
    if fact.rules and not fact.rules.project:
        state.rules = fact.rules
    if fact.policy:
        state.policy_mistake = fact.policy.now.mistake
    if fact.is_stuck is not None:
        state.is_stuck = fact.is_stuck
    if fact.missed and counts:
        state.missed += fact.missed
        state.missed_origins += fact.missed_origins
        state.last_missed_seq = event.seq
