"""Events with their text put back, for other programs."""

from collections.abc import Iterator
from typing import Any

import msgspec

from audit.claude.events import payload_of
from storage.clock import timestamp
from storage.errors import Failure
from storage.event import Event, Part
from storage.reader import Reader, Row


def exported(reader: Reader) -> Iterator[Row]:
    for event in reader.events():
        try:
            yield expand(reader, event)
        except (ValueError, msgspec.DecodeError) as error:
            raise Failure(f"event {event.seq} is damaged; run `audit verify`, and restore a backup") from error


def expand(reader: Reader, event: Event) -> Row:
    """File versions stay out: they are not redacted."""

    def read(part: Part | None) -> Any:
        content = reader.content(part["digest"]) if part else None
        return msgspec.json.decode(content.plain()) if content else None

    facts = msgspec.json.decode(event.facts)
    verdicts = [verdict | (read(verdict["reason"]) or {"reason": None}) for verdict in facts.get("verdicts", ())]
    return {
        "seq": event.seq,
        "time": timestamp(event.time_us).replace(" ", "T") + "Z",
        "type": event.type,
        "host": facts.get("host"),
        "user": facts.get("user"),
        "payload": payload_of(facts, read),
        "verdicts": verdicts,
        "faults": [{"step": fault["step"], **(read(fault) or {})} for fault in facts.get("faults", ())],
        "event_id": event.event_id,
        "format": event.format,
        "facts": facts,
        "hash": event.hash,
    }
