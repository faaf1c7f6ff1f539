"""Setting the server up, enrolling machines, and getting a journal back from it."""

from audit.app import opening, row_in_full
from audit.system.home import Home
from storage.errors import Failure
from storage.progress import Advance, shares
from storage.server import machines, replay, schema, streams
from storage.server.address import Address, MysqlAddress
from storage.server.streams import Family, Stream
from storage.server.sums import keeping, older_targets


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


def plan_upgrade(home: Home) -> tuple[Address, list[str]]:
    with opening.server(home) as server:
        return server.address, schema.plan(server)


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
