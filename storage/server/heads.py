"""The file in which an administrator keeps each chain's head, so that a rewritten server shows."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from storage.disk import rewrite
from storage.errors import Failure
from storage.server import streams
from storage.server.connection import Server
from storage.server.proof import Finding


class Head(Struct):
    journal: str
    seq: int
    hash: str


def read_heads(path: Path) -> dict[str, Head]:
    try:
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf") if path.exists() else b""
        return msgspec.json.decode(data.strip() or b"{}", type=dict[str, Head])
    except msgspec.DecodeError as error:
        raise Failure(f"{path} is no file of heads ({error}); put a copy in its place, or name a new file") from error


def broken_promises(server: Server, heads: dict[str, Head], findings: list[Finding]) -> Iterator[str]:
    """Each head that was kept must still be in its chain. A flaw of a stream that is there goes to its finding."""
    present = {finding.stream.first_hash: finding for finding in findings}
    for start, head in heads.items():
        if not (finding := present.get(start)):
            yield f"the journal {head.journal} is gone from the server, or was rewritten from its start"
        elif not any(event.hash == head.hash for event in streams.event_at(server, finding.stream.id, head.seq)):
            finding.flaws.append(
                f"the chain was rewritten or cut short: event {head.seq} is not the head that was kept"
            )


def write_heads(path: Path, heads: dict[str, Head], findings: list[Finding]) -> None:
    """The head of a chain with a flaw stays as it was, so that the flaw is found again."""
    sound = (each.stream for each in findings if not (each.flaws or each.refused))
    begun = (stream for stream in sound if stream.seq >= stream.first_seq)
    heads = heads | {stream.first_hash: Head(stream.name, stream.seq, stream.hash) for stream in begun}
    rewrite(path, msgspec.json.format(msgspec.json.encode(heads)) + b"\n")
