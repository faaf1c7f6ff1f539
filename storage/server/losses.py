"""Proof that a journal still holds what it shipped."""

from itertools import pairwise

from storage.event import NewEvent
from storage.reader import Reader
from storage.server import streams
from storage.server.streams import Family, Position, Stream

ACCEPTED = "LossAccepted"


def losses(reader: Reader, everyone: list[Family], at: Position) -> dict[Stream, str]:
    """The streams that were shipped from this journal's place, or hold its start, and have events that it lacks."""
    here, found = streams.place(reader), {}
    lineage = at.family.lineage(at.stream) if at.stream else []
    shared = {each: later.first_seq - 1 for each, later in pairwise(lineage)}
    for stream in (stream for family in everyone for stream in family.streams):
        if stream == at.stream:
            is_lost, seq = not at.is_tip, at.seq
        else:
            is_lost, seq = stream.place == here, shared.get(stream, stream.first_seq - 1)
        if is_lost and not reader.value("SELECT 1 FROM events WHERE event_id = ?", (acceptance(stream).event_id,)):
            how = f"cut short or rewritten from event {seq + 1} on" if seq else "replaced or rewritten as a whole"
            found[stream] = f"the journal was {how}: the server has {stream.name} up to event {stream.seq}"
    return found


def acceptance(stream: Stream) -> NewEvent:
    """The event by which a user says that the loss is known."""
    event = NewEvent(ACCEPTED, event_id=f"accepted-{stream.first_hash}")
    event.facts["left"] = stream.name
    return event
