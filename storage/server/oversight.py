"""How each journal is guarded, by the events that it has shipped."""

from collections import defaultdict

from msgspec import Struct

from storage.event import Event
from storage.oversight_facts import HOOKS, MISSED, RULES, Hooks, Rules, oversight_of
from storage.server.connection import Server
from storage.server.streams import Family, Stream

_EVENTS = f"SELECT stream_id, {', '.join(Event._fields)} FROM audit_events WHERE type IN :types ORDER BY 1, 2"


class Guarding(Struct):
    hooks: Hooks | None = None
    rules: Rules | None = None
    missed: int = 0


def guarding(server: Server, everyone: list[Family], missed_since_us: int) -> dict[Stream, Guarding]:
    events = defaultdict[int, list[Event]](list)
    for id, *columns in server.tuples(_EVENTS, {"types": (HOOKS, RULES, MISSED)}):
        events[id].append(Event._make(columns))
    found = {}
    for family in everyone:
        for stream in family.streams:
            found[stream] = state = Guarding()
            lineage = family.lineage(stream)
            for each, end in zip(lineage, [*(later.first_seq for later in lineage[1:]), 2**62], strict=True):
                for event in (event for event in events[each.id] if event.seq < end):
                    _take_in(state, event, missed_since_us)
    return found


def _take_in(state: Guarding, event: Event, missed_since_us: int) -> None:
    fact = oversight_of(event)
    state.hooks = fact.hooks or state.hooks
    if fact.rules and not fact.rules.project:
        state.rules = fact.rules
    if event.time_us >= missed_since_us:
        state.missed += fact.missed
