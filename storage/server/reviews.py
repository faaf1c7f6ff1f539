"""What the administrator has decided about a stream's events, to whose chain nobody else can add."""

from typing import Literal

from storage.clock import now_us
from storage.event import origin
from storage.server.connection import Server
from storage.server.streams import Stream

# `retired`: no event is expected after this one. `accepted`: the missed calls up to it are known.
# `refused`: this erasure is not carried out.
Decision = Literal["retired", "accepted", "refused"]


def seqs(server: Server, stream: Stream, decision: Decision) -> set[int]:
    sql = "SELECT seq FROM audit_reviews WHERE stream_id = :id AND decision = :decision"
    return {seq for (seq,) in server.tuples(sql, {"id": stream.id, "decision": decision})}


def record(server: Server, stream: Stream, decision: Decision, seq: int) -> None:
    if seq not in seqs(server, stream, decision):
        row = {"stream_id": stream.id, "decision": decision, "seq": seq, "done_us": now_us()} | origin()
        server.insert("audit_reviews", list(row), [list(row.values())])
