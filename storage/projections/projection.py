"""What a projection is."""

from collections.abc import Callable
from sqlite3 import Connection
from typing import Any

from msgspec import Struct

from storage.event import Facts


class Entry(Struct):
    """An event as the fold sees it."""

    seq: int
    time_us: int
    type: str
    facts: Facts


class Projection(Struct, frozen=True):
    """Tables derived from facts alone: never from contents, the clock, the configuration or prices."""

    version: int  # raise it when `fold` changes; a change of `schema` is noticed by itself
    schema: tuple[str, ...]
    fold: Callable[[Connection, Entry], None]


def insert_row(db: Connection, table: str, row: dict[str, Any]) -> int:
    sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return db.execute(sql, tuple(row.values())).lastrowid or 0


def update_row(db: Connection, table: str, id: int, changes: dict[str, Any]) -> None:
    db.execute(f"UPDATE {table} SET {' = ?, '.join(changes)} = ? WHERE id = ?", (*changes.values(), id))
