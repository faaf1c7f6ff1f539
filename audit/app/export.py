"""Events with their text put back, for other programs."""

from collections.abc import Callable
from typing import Any

import msgspec

from audit.assistants.registry import assistant_named
from storage.clock import timestamp
from storage.event import Content, Event, Facts, Part
from storage.format1 import assistant_of
from storage.reader import Row


def expand(text: Callable[[str], Content | None], event: Event) -> Row:
    """File versions stay out: they are not redacted."""

    def read(part: Part | None) -> Any:
        content = text(part["digest"]) if part else None
        return msgspec.json.decode(content.plain()) if content else None

    facts = msgspec.json.decode(event.facts)
    verdicts = [verdict | (read(verdict["reason"]) or {"reason": None}) for verdict in facts.get("verdicts", ())]
    return {
        "seq": event.seq,
        "time": timestamp(event.time_us).replace(" ", "T") + "Z",
        "type": event.type,
        "host": facts.get("host"),
        "user": facts.get("user"),
        "payload": _payload(facts, read),
        "verdicts": verdicts,
        "faults": [{"step": fault["step"], **(read(fault) or {})} for fault in facts.get("faults", ())],
        "event_id": event.event_id,
        "format": event.format,
        "facts": facts,
        "hash": event.hash,
    }


def _payload(facts: Facts, read: Callable[[Part | None], Any]) -> dict[str, Any]:
    """`read` gives the JSON of a part, and None for one that is absent or erased."""
    calls = []
    for call in facts.get("calls", ()):
        request = {name: value for name, value in (read(call.get("request")) or {}).items() if name != "event"}
        response = None if call["status"] == "blocked" else read(call.get("response"))
        calls.append((call.get("id"), request | (response or {})))
    payload = assistant_named(assistant_of(facts)).wire.payload_of(read(facts.get("payload")) or {}, calls)
    return payload | (read(facts.get("turn", {}).get("response")) or {})
