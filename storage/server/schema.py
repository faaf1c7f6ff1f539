"""Creating and migrating the server's tables. Alembic is slow to import, so it is imported only when there is work."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager

from msgspec.structs import replace

from storage.errors import Failure
from storage.server.address import Address
from storage.server.background import started
from storage.server.connection import Server, connected
from storage.server.errors import NoSuchTable

REVISIONS = ("s001", "s002", "s003", "s004", "s005")

_LOCK = "CONCAT('hook-audit ', LEFT(DATABASE(), 50))"
_ALTER_SECONDS = 3600  # widening a column copies its table
_PULSE_SECONDS = 1


def revision(server: Server) -> str | None:
    try:
        found: str | None = server.value("SELECT version_num FROM audit_schema_version")
    except NoSuchTable:
        return None
    if found and found.startswith("j0"):
        raise Failure(f"{server.address} is a journal, not a server; name another file")
    if found and found not in REVISIONS:
        raise Failure(f"the server's schema ({found}) is newer than this hook-audit's; upgrade hook-audit")
    return found


def is_current(server: Server) -> bool:
    return revision(server) == REVISIONS[-1]


def require_current(server: Server) -> None:
    if not is_current(server):
        raise Failure(f"the server {server.address} is not set up for this hook-audit; run `audit server upgrade`")


def server_id(server: Server) -> str:
    return str(server.value("SELECT value FROM audit_settings WHERE name = 'server_id'"))


def plan(server: Server) -> list[str]:
    """The statements that `upgrade` would run."""
    return _migrate(server.address, dry_run=True)


def upgrade(server: Server) -> list[str]:
    """Returns the statements that it ran."""
    if is_current(server):
        return []
    if server.is_enrolled:
        raise Failure(f"the server {server.address} is behind; have its administrator run `audit server upgrade`")
    with _alone(server):
        migration = started(lambda: _migrate(replace(server.address, timeout=_ALTER_SECONDS)))
        while wait([migration], _PULSE_SECONDS).not_done:
            server.value("SELECT 1")  # tells a silent server from a busy one, and keeps the lock
        return migration.result()


def _migrate(address: Address, *, dry_run: bool = False) -> list[str]:
    import audit_migrations

    with connected(address, "migrate") as server, server.transaction(), server.errors():
        try:
            statements = audit_migrations.plan(server.connection, revision(server))
        except audit_migrations.CannotAdopt as obstacles:
            raise Failure(f"nothing was changed, because a table cannot be adopted: {obstacles}") from obstacles
        if not dry_run:
            audit_migrations.upgrade("server", server.connection)
    return statements


@contextmanager
def _alone(server: Server) -> Iterator[None]:
    """SQLite needs no lock of its own: there, DDL is part of the transaction."""
    if not server.is_mysql:
        yield
        return
    if not server.value(f"SELECT GET_LOCK({_LOCK}, {server.address.timeout * 0.75})"):
        raise Failure("another machine is upgrading the server's schema; try again later")
    yield
    server.execute(f"DO RELEASE_LOCK({_LOCK})")
