"""A SQLite file as the server."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson

from storage.disk import open_private
from storage.errors import Failure
from storage.reader import connect
from storage.server.address import SqliteAddress
from storage.server.connection import NO_VALUES, ColumnType, Server, Values
from storage.server.errors import NoSuchTable, Refused


class Sqlite(Server):
    dialect, for_update = "sqlite", ""  # a writer's transaction locks the whole file from its start

    def __init__(self, address: SqliteAddress, writes: bool) -> None:
        self.address, self.begin = address, "BEGIN IMMEDIATE" if writes else "BEGIN"
        with self.errors():
            if writes:
                os.close(open_private(address.path))
            if not address.path.exists():
                raise Failure(f"there is no server at {address.path}; run `audit sync`, or correct the URL")
            # Even a reader has to undo what a killed writer left half done; SQLite opens read-only where it must.
            self.driver = connect(address.path, "rw", address.timeout)
            self.driver.executescript(f"PRAGMA secure_delete = ON; PRAGMA query_only = {not writes}")

    def cursor(self, sql: str, values: Values = NO_VALUES) -> Any:
        lists = {name: orjson.dumps(value).decode() for name, value in values.items() if isinstance(value, tuple)}
        for name in lists:
            sql = sql.replace(f"IN :{name}", f"IN (SELECT value FROM json_each(:{name}))")
        with self.errors():
            return self.driver.execute(sql, {**values, **lists})

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        self.execute("SAVEPOINT insertion")
        try:
            with self.errors():
                self.driver.executemany(sql, rows)
        except Refused:
            self.execute("ROLLBACK TO insertion")
            self.execute("RELEASE insertion")  # outside a transaction, the savepoint would stay open as one
            raise
        self.execute("RELEASE insertion")

    def columns(self, table: str) -> dict[str, ColumnType]:
        found = self.tuples("SELECT name, type FROM pragma_table_info(:table)", {"table": table})
        return {name: ColumnType(type.lower(), None, False) for name, type in found}

    def qualified(self, table: str) -> str:
        return f"main.{table}"

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.DataError) and self.driver.in_transaction:
                raise Refused(str(error)) from error
            if str(error).startswith("no such "):
                message = f"the server {self.address} has {error}; run `audit server upgrade`"
                raise NoSuchTable(message, str(error)) from error
            remedy = "check the file, its folder's permissions and the free space"
            raise Failure(f"the server {self.address} cannot be used ({error}); {remedy}") from error
