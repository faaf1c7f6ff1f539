"""Enrolling machines: each gets an account of its own, which `isolation` confines."""

import re
import secrets
from collections.abc import Iterable
from hashlib import sha256

from msgspec.structs import replace

from storage.clock import now_us, timestamp
from storage.errors import Failure
from storage.server import isolation, schema, settings, zones
from storage.server.address import MysqlAddress
from storage.server.connection import Server
from storage.server.errors import Denied
from storage.server.isolation import Part
from storage.server.layout import Layout
from storage.server.own_views import OWNED
from storage.server.shipped import CALLS

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}"
_FOR_ANY_POLICY = "-Aa1"  # a server may insist on every class of character
_RIGHTS = "this needs ALL on the database WITH GRANT OPTION, and CREATE USER"


def enroll(server: Server, name: str, journals: Iterable[str], timezone: str | None) -> MysqlAddress:
    """A machine that is enrolled already gets a new password. It takes over the journals of its host, and these."""
    address, password = _mysql_address(server, name), secrets.token_hex(24) + _FOR_ANY_POLICY
    ids = [id for journal in journals for id in _streams_of(server, journal)]
    try:
        parts = renew_isolation(server, timezone, always=True)
        verb = "ALTER" if name in enrolled(server) else "CREATE"
        _set_account(server, verb, name, password)
        now = timestamp(now_us())
        if not server.update("audit_machines", {"enrolled_at": now, "revoked_at": None}, {"name": name}):
            server.insert("audit_machines", ("name", "enrolled_at"), [(name, now)])
        _grant(server, parts, name)
    except Denied as denial:
        raise Failure(f"the server denies this account a right ({denial.said}); {_RIGHTS}") from denial
    on_its_host = "SELECT journal_id FROM audit_streams WHERE machine IS NULL AND host = :name"
    ids += [id for (journal,) in server.tuples(on_its_host, {"name": name}) for id in _streams_of(server, journal)]
    for id in ids:
        server.update("audit_streams", {"machine": name}, {"id": id})
    return replace(address, user=name, password=password)


def revoke(server: Server, name: str) -> None:
    """Its rows stay. The views stop serving it at once, since a connection may outlive its account."""
    _mysql_address(server, name)
    if name not in enrolled(server):
        raise Failure(f"no machine is enrolled as {name}; `audit server status` lists them")
    try:
        server.run(f"DROP USER IF EXISTS '{name}'@'%'")
    except Denied as denial:
        raise Failure(f"the server denies this account a right ({denial.said}); {_RIGHTS}") from denial
    server.update("audit_machines", {"revoked_at": timestamp(now_us())}, {"name": name})


def enrolled(server: Server) -> dict[str, str]:
    """Each name, with the time of its latest password."""
    sql = "SELECT name, enrolled_at FROM audit_machines WHERE revoked_at IS NULL ORDER BY 1"
    return dict(server.tuples(sql))


def require_administrator(server: Server) -> None:
    if server.is_enrolled:
        raise Failure("this is a machine's account; set AUDIT_SERVER_URL to the administrator's")
    schema.require_current(server)


def renew_isolation(server: Server, timezone: str | None, *, always: bool = False) -> list[Part]:
    """Views and procedures follow the tables. They are left alone while they fit, since machines are using them."""
    names = enrolled(server)
    if not (names or always):
        return []
    if (layout := Layout(server, CALLS, timezone)).is_adopted:
        zones.note_use(server, layout.zone)
    parts = isolation.parts(server, timezone)
    shapes = [server.columns(table) for table in OWNED]
    edition = sha256(repr((parts, shapes, server.value("SELECT CURRENT_USER()"))).encode()).hexdigest()
    if settings.get(server, "isolation") != edition:
        for statement in (statement for part in parts for statement in part.statements):
            server.run(statement)
        if names:
            _grant(server, parts, *names)
        settings.put(server, "isolation", edition)
    return parts


def _mysql_address(server: Server, name: str) -> MysqlAddress:
    if not isinstance(server.address, MysqlAddress):
        raise Failure("a SQLite file has no accounts; use MariaDB or MySQL for a team")
    require_administrator(server)
    if not re.fullmatch(_NAME, name):
        raise Failure("a machine's name has up to 32 letters, digits, dots, hyphens and underscores; choose another")
    return server.address


def _set_account(server: Server, verb: str, name: str, password: str) -> None:
    try:
        server.run(f"{verb} USER '{name}'@'%' IDENTIFIED BY '{password}'")
    except Denied:
        raise
    except Failure:  # whose words may quote the statement
        cause = "one of that name exists for another purpose" if verb == "CREATE" else "it was dropped by hand"
        remedy = "choose another name" if verb == "CREATE" else "revoke the machine, and enroll it again"
        raise Failure(f"the server would not set up the account {name}, probably because {cause}; {remedy}") from None


def _grant(server: Server, parts: list[Part], *names: str) -> None:
    accounts = ", ".join(f"'{name}'@'%'" for name in names if re.fullmatch(_NAME, name))
    for part in parts:
        server.run(f"GRANT {part.grant} {part.name} TO {accounts}")


def _streams_of(server: Server, journal: str) -> list[int]:
    sql = "SELECT id, journal_id FROM audit_streams WHERE INSTR(journal_id, :start) = 1"
    found = server.tuples(sql, {"start": journal.partition(".")[0]})
    if len({journal_id for _, journal_id in found}) != 1:
        raise Failure(f"{journal} does not name one journal; take its id from `audit server status`")
    return [id for id, _ in found]
