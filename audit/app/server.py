"""Who ships to the server, getting a journal back from it, and proving what it holds."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from audit.app import opening, row_in_full
from audit.system.home import Home
from storage.errors import Failure
from storage.progress import Advance, shares
from storage.reader import Row
from storage.server import machines, proof, replay, schema, streams
from storage.server.address import Address, MysqlAddress
from storage.server.connection import Server
from storage.server.proof import Finding
from storage.server.streams import Family, Position, Stream
from storage.server.sums import keeping, older_targets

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


def upgrade(home: Home, advance: Advance, *, recount: bool) -> tuple[Address, list[str]]:
    """Returns the statements that changed the tables."""
    with opening.server(home, "write") as server:
        statements = schema.upgrade(server)
        if not server.is_enrolled:
            timezone = opening.configuration(home).server.timezone
            machines.renew_isolation(server, timezone)
            summing, reading = shares(advance, 2)
            keeping.catch_up(server, timezone, summing, anew=recount)
            older_targets.sum_up(server, timezone, row_in_full.older_targets, reading)
    return server.address, statements


def enroll(home: Home, name: str, journals: list[str], advance: Advance) -> MysqlAddress:
    with opening.server(home, "write") as server:
        schema.upgrade(server)
        timezone = opening.configuration(home).server.timezone
        keeping.complete(server, timezone, advance)
        return machines.enroll(server, name, journals, timezone)


def revoke(home: Home, name: str) -> None:
    with opening.server(home, "write") as server:
        schema.require_current(server)
        machines.revoke(server, name)


def restore(home: Home, name: str | None, advance: Advance) -> tuple[Stream, replay.Restored]:
    replay.require_no_journal(home.journal)
    with opening.server(home) as server, server.transaction():
        schema.require_current(server)
        family, stream = _chosen(streams.families(server), name)
        home.make_private()
        return stream, replay.restore(server, family, stream, home.journal, advance)


def verify_shipped(home: Home, examine: Examine) -> ShippedProof:
    with opening.server(home) as server, opening.reading(home) as reader:
        schema.require_current(server)
        with server.transaction():
            at = streams.position(server, reader)
            losses = proof.losses(reader, streams.families(server), at)
            findings = [examine(server, at.family, stream) for stream in at.family.streams]
            flaws = [*(flaw for finding in findings for flaw in finding.flaws), *proof.orphans(server)]
        return ShippedProof(at, findings, flaws, losses, reader.head()[0] - at.seq)


def accept_losses(home: Home, losses: dict[Stream, str]) -> None:
    with opening.writing(home) as journal:
        journal.append(*map(proof.acceptance, losses))


def verify_fleet(
    home: Home, heads_file: Path | None, examine: Examine, track: Callable[[list[Finding]], Iterable[Finding]]
) -> FleetProof:
    heads = proof.read_heads(heads_file) if heads_file else {}
    with opening.server(home) as server:
        schema.require_current(server)
        with server.transaction():
            members = [(family, stream) for family in streams.families(server) for stream in family.streams]
            findings = [examine(server, *member) for member in members]
            proof.examine_sums(server, track(findings), row_in_full.older_targets)
            erasures = [list(proof.listed_erasures(server, *member)) for member in members]
            flaws = [*proof.broken_promises(server, heads, findings), *proof.orphans(server)]
            unchained = proof.unchained_rows(server)
    if heads_file:
        proof.write_heads(heads_file, heads, findings)
    return FleetProof(findings, erasures, flaws, unchained)


def _chosen(everyone: list[Family], name: str | None) -> tuple[Family, Stream]:
    members = [(family, stream) for family in everyone for stream in family.streams]
    if not members:
        raise Failure("no journal has been shipped to this server; check its URL")
    outdated = streams.replaced(everyone) if name is None and len(everyone) == 1 else set()
    matches = [(family, each) for family, each in members if each.name == name] or [
        (family, each) for family, each in members if each.name.startswith(name or "") and each not in outdated
    ]
    if len(matches) != 1:
        found = f"{len(matches):,} journals" + (f" whose id starts with {name}" if name else "")
        raise Failure(f"the server has {found}; name one with --journal ID, from `audit server status`")
    return matches[0]
