"""A user's own SQL on the journal, which may read and nothing else."""

import sqlite3
from collections.abc import Iterator, Mapping

from storage.errors import Failure
from storage.projections.files import expose_contents
from storage.reader import Reader, Row

Result = tuple[list[str], Iterator[Row]]  # the column names and the rows

ONLY_READS = "`audit query` only reads; write a SELECT"

# `mode=ro` alone would still let ATTACH and VACUUM INTO write other files.
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_READING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "data_version"}


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    reads = action in _READING or (action == sqlite3.SQLITE_PRAGMA and subject in _READING_PRAGMAS)
    declares_virtual_table = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    return sqlite3.SQLITE_OK if reads or declares_virtual_table else sqlite3.SQLITE_DENY


def run(reader: Reader, sql: str, parameters: Mapping[str, str]) -> Result:
    expose_contents(reader.db)
    return run_in_sqlite(reader.db, sql, parameters)


def run_in_sqlite(db: sqlite3.Connection, sql: str, parameters: Mapping[str, str]) -> Result:
    db.set_authorizer(_authorize)
    try:
        cursor = db.execute(sql, parameters)
    except (sqlite3.Error, UnicodeEncodeError) as error:
        raise _failure(error) from error
    names = distinct([column[0] for column in cursor.description or ()])
    return names, _rows(cursor, names)


def distinct(names: list[str]) -> list[str]:
    """Rows become objects, in which a second `id` would replace the first."""
    return [f"{name}:{names[:at].count(name)}" if name in names[:at] else name for at, name in enumerate(names)]


def _rows(cursor: sqlite3.Cursor, names: list[str]) -> Iterator[Row]:
    try:
        for values in cursor:
            yield dict(zip(names, values, strict=True))
    except sqlite3.Error as error:
        raise _failure(error) from error


def _failure(error: Exception) -> Failure:
    cause = str(error).rstrip(".")
    if "authoriz" in cause or "it is a view" in cause:
        return Failure(ONLY_READS)
    if "binding" in cause:
        return Failure(f"the query needs a value ({cause}); give it with --param NAME=VALUE")
    return failed(cause)


def failed(cause: str) -> Failure:
    return Failure(f"the query failed ({cause}); correct it, or run `audit query` for the named queries")
