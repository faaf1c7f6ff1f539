"""Proving what the server holds: of this journal, or of all."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from audit.app import opening, row_in_full
from audit.system.home import Home
from storage.reader import Row
from storage.server import heads, losses, proof, pruning, schema, streams
from storage.server.connection import Server
from storage.server.proof import Finding
from storage.server.streams import Family, Position, Stream

Examine = Callable[[Server, Family, Stream], Finding]  # `proof.examine`, with the front end's progress


class ShippedProof(NamedTuple):
    at: Position
    findings: list[Finding]
    flaws: list[str]
    losses: dict[Stream, str]
    waiting: int  # events that are not shipped yet


class FleetProof(NamedTuple):
    findings: list[Finding]
    erasures: list[list[Row]]  # for each finding
    flaws: list[str]  # beside those of the findings
    unchained: int  # rows


def verify_shipped(home: Home, examine: Examine) -> ShippedProof:
    with opening.server(home) as server, opening.reading(home) as reader:
        schema.require_current(server)
        with server.transaction():
            at = streams.position(server, reader)
            lost = losses.losses(reader, streams.families(server), at)
            findings = [examine(server, at.family, stream) for stream in at.family.streams]
            flaws = [*(flaw for finding in findings for flaw in finding.flaws), *proof.orphans(server)]
        return ShippedProof(at, findings, flaws, lost, reader.head()[0] - at.seq)


def accept_losses(home: Home, lost: dict[Stream, str]) -> None:
    with opening.writing(home) as journal:
        journal.append(*map(losses.acceptance, lost))


def verify_fleet(
    home: Home, heads_file: Path | None, examine: Examine, track: Callable[[list[Finding]], Iterable[Finding]]
) -> FleetProof:
    kept = heads.read_heads(heads_file) if heads_file else {}
    with opening.server(home) as server:
        schema.require_current(server)
        with server.transaction():
            members = [(family, stream) for family in streams.families(server) for stream in family.streams]
            findings = [examine(server, *member) for member in members]
            proof.examine_sums(server, track(findings), row_in_full.older_targets)
            erasures = [list(pruning.listed_erasures(server, *member)) for member in members]
            flaws = [*heads.broken_promises(server, kept, findings), *proof.orphans(server)]
            unchained = proof.unchained_rows(server)
    if heads_file:
        heads.write_heads(heads_file, kept, findings)
    return FleetProof(findings, erasures, flaws, unchained)
