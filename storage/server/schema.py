"""Creating and migrating the server's tables."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, inspect, select

from storage.errors import Failure
from storage.server.tables import REVISION, schema_version

_LOCK = "CONCAT('hook-audit ', LEFT(DATABASE(), 50))"


def upgrade(connection: Connection) -> None:
    with connection.begin():
        revision = _revision(connection)
    if revision > REVISION:
        raise Failure(f"the server's schema ({revision}) is newer than this hook-audit's; upgrade hook-audit")
    if revision != REVISION:
        import audit_migrations

        with _alone(connection), connection.begin():
            audit_migrations.upgrade("server", connection)


@contextmanager
def _alone(connection: Connection) -> Iterator[None]:
    """SQLite needs no lock of its own: there, DDL is part of the transaction."""
    if connection.dialect.name != "mysql":
        yield
        return
    with connection.begin():
        if not connection.exec_driver_sql(f"SELECT GET_LOCK({_LOCK}, 20)").scalar():
            raise Failure("another machine is upgrading the server's schema; try again later")
    yield
    with connection.begin():
        connection.exec_driver_sql(f"SELECT RELEASE_LOCK({_LOCK})")


def _revision(connection: Connection) -> str:
    if not inspect(connection).has_table(schema_version.name):
        return ""
    return connection.scalar(select(schema_version.c.version_num)) or ""
