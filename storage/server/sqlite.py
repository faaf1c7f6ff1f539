"""Opening a SQLite file as the server, and what its errors mean to a user."""

import os
import sqlite3

from storage import reader
from storage.disk import open_private
from storage.errors import Failure
from storage.server.address import Purpose, SqliteAddress
from storage.server.errors import NoSuchTable, Refused

_FOR_READING = "PRAGMA query_only = ON"
_FOR_WRITING = "PRAGMA secure_delete = ON; PRAGMA cache_size = -16000"  # what outgrows the cache is written twice


def connect(address: SqliteAddress, purpose: Purpose) -> sqlite3.Connection:
    try:
        if purpose != "read":
            os.close(open_private(address.path))
    except OSError as error:
        raise failure_of(error, address) from error
    if not address.path.exists():
        raise Failure(f"there is no server at {address.path}; run `audit sync`, or correct the URL")
    # Even a reader has to undo what a killed writer left half done; SQLite opens read-only where it must.
    driver = reader.connect(address.path, "rw", address.timeout)
    driver.executescript(_FOR_READING if purpose == "read" else _FOR_WRITING)
    return driver


def failure_of(error: BaseException | None, address: SqliteAddress) -> Failure:
    if isinstance(error, sqlite3.IntegrityError | sqlite3.DataError):
        return Refused(str(error))
    if str(error).startswith("no such "):
        return NoSuchTable(f"the server {address} has {error}; run `audit server upgrade`", str(error))
    remedy = "check the file, its folder's permissions and the free space"
    return Failure(f"the server {address} cannot be used ({error}); {remedy}")
