"""Reaching the server."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from storage.disk import open_private
from storage.errors import Failure

_LOCAL_HOSTS = {None, "localhost", "127.0.0.1", "::1"}
_TIMEOUT_SECONDS = 25


@contextmanager
def connected(address: str) -> Iterator[Connection]:
    """What the driver raises inside becomes a `Failure` that does not show the password."""
    url = _parse(address)
    engine = _sqlite(url) if url.drivername == "sqlite" else _mysql(url)
    try:
        with engine.connect() as connection:
            yield connection
    except DBAPIError as error:
        raise Failure(f"the server {url.render_as_string()} failed ({error.orig}); check that it runs") from error


def _parse(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if not url or not url.database or url.get_backend_name() not in ("mysql", "mariadb", "sqlite"):
        raise Failure("the server's URL cannot be read; write mysql://user:password@host/database or sqlite:///path")
    return url


def _sqlite(url: URL) -> Engine:
    path = Path(url.database or "").expanduser()
    os.close(open_private(path))
    options = {"timeout": _TIMEOUT_SECONDS, "isolation_level": None}
    engine = create_engine(url.set(database=str(path)), poolclass=NullPool, connect_args=options)
    # SQLite has no SELECT FOR UPDATE; taking the write lock at once does the same.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _mysql(url: URL) -> Engine:
    options: dict[str, Any] = {
        "charset": "utf8mb4",
        "sql_mode": "STRICT_ALL_TABLES",
        **dict.fromkeys(("connect_timeout", "read_timeout", "write_timeout"), _TIMEOUT_SECONDS),
        **({"ssl_disabled": True} if url.host in _LOCAL_HOSTS else {"ssl": ssl.create_default_context()}),
    }
    url = url.set(drivername="mysql+pymysql")
    return create_engine(url, poolclass=NullPool, connect_args=options, isolation_level="READ COMMITTED")
