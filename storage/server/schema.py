"""Creating and migrating the server's tables. Alembic is slow to import, so it is imported only when there is work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from storage.errors import Failure
from storage.server.address import Address
from storage.server.connection import Server, connected
from storage.server.errors import NoSuchTable

if TYPE_CHECKING:
    from sqlalchemy import Connection

REVISIONS = ("s001",)

_LOCK = "CONCAT('hook-audit ', LEFT(DATABASE(), 50))"
_ALTER_SECONDS = 3600  # widening a column copies its table
_PULSE_SECONDS = 1
# Whatever the server's own settings, tables are described in one way.
_PLAIN_DDL = "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', lock_wait_timeout = 30"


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
    import audit_migrations

    with _for_alembic(server) as connection:
        return audit_migrations.plan(connection, revision(server))


def upgrade(server: Server) -> list[str]:
    """Returns the statements that it ran."""
    if is_current(server):
        return []
    from concurrent.futures import wait

    from storage.server.background import started

    with _alone(server):
        migration = started(lambda: _migrate(replace(server.address, timeout=_ALTER_SECONDS)))
        while wait([migration], _PULSE_SECONDS).not_done:
            server.value("SELECT 1")  # tells a silent server from a busy one, and keeps the lock
        return migration.result()


def _migrate(address: Address) -> list[str]:
    import audit_migrations

    with connected(address, writes=True) as server, _for_alembic(server) as connection:
        connection.exec_driver_sql(server.begin)
        if statements := audit_migrations.plan(connection, revision(server)):
            audit_migrations.upgrade("server", connection)
        connection.commit()
    return statements


@contextmanager
def _for_alembic(server: Server) -> Iterator["Connection"]:
    from sqlalchemy import StaticPool, create_engine
    from sqlalchemy.exc import DBAPIError

    from audit_migrations.adoption import CannotAdopt

    url = "sqlite://"
    if server.dialect == "mysql":
        url = "mysql+pymysql://"
        server.execute(_PLAIN_DDL)
    with server.errors():
        try:
            with create_engine(url, creator=lambda: server.driver, poolclass=StaticPool).connect() as connection:
                yield connection
        except DBAPIError as error:
            raise error.orig or error from None
        except CannotAdopt as obstacles:
            raise Failure(f"nothing was changed, because a table cannot be adopted: {obstacles}") from obstacles


@contextmanager
def _alone(server: Server) -> Iterator[None]:
    """SQLite needs no lock of its own: there, DDL is part of the transaction."""
    if server.dialect != "mysql":
        yield
        return
    if not server.value(f"SELECT GET_LOCK({_LOCK}, {server.address.timeout * 0.75})"):
        raise Failure("another machine is upgrading the server's schema; try again later")
    yield
    server.execute(f"DO RELEASE_LOCK({_LOCK})")
