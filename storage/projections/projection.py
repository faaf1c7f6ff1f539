"""What a projection is."""

from collections.abc import Callable
from functools import cache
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
    start: int  # the last event before this fold
    projects: dict[str, str]  # by session, as far as this fold has looked them up


class Projection(Struct, frozen=True):
    """Tables derived from facts alone: never from contents, the clock, the configuration or prices."""

    version: int  # raise it when `fold` changes; a change of `schema` is noticed by itself
    schema: tuple[str, ...]
    fold: Callable[[Connection, Entry], None]


def insert_row(db: Connection, table: str, row: dict[str, Any]) -> int:
    given = {column: value for column, value in row.items() if value is not None}  # `sqlite3` is slow to bind None
    return db.execute(_insertion(table, tuple(given)), tuple(given.values())).lastrowid or 0


def update_row(db: Connection, table: str, id: int, changes: dict[str, Any]) -> None:
    db.execute(_update(table, tuple(changes)), (*changes.values(), id))


@cache
def _insertion(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


@cache
def _update(table: str, columns: tuple[str, ...]) -> str:
    return f"UPDATE {table} SET {' = ?, '.join(columns)} = ? WHERE id = ?"
