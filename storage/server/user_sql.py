"""A user's own SQL on the server's tables as they are. It may read and nothing else, whatever the account may do."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from storage.errors import Failure
from storage.reader import Row
from storage.server.connection import Server
from storage.server.errors import Refused, StatementFailure
from storage.server.mysql import TEXT_OR_COMMENT
from storage.user_sql import ONLY_READS, Result, distinct, failed, run_in_sqlite

# The session is read-only already. That would still allow SET GLOBAL, KILL, and SELECT INTO OUTFILE.
_READING = r"(?i)[\s(]*(SELECT|WITH|TABLE|VALUES|SHOW|EXPLAIN|DESCRIBE|DESC)\b"
_WRITING_A_FILE = r"(?i)\b(OUTFILE|DUMPFILE)\b"


def run(server: Server, sql: str, parameters: Mapping[str, str]) -> Result:
    if server.dialect == "sqlite":
        return run_in_sqlite(server.driver, sql, parameters)
    words = re.sub(TEXT_OR_COMMENT, " ", sql)
    if not re.match(_READING, words) or re.search(_WRITING_A_FILE, words):
        raise Failure(ONLY_READS)
    with _as_the_users_mistake(server):
        names, tuples = server.stream(sql, parameters)
    return distinct(names), _rows(server, tuples, distinct(names))


def _rows(server: Server, tuples: Iterator[Any], names: list[str]) -> Iterator[Row]:
    with _as_the_users_mistake(server):
        for values in tuples:
            yield dict(zip(names, values, strict=True))


@contextmanager
def _as_the_users_mistake(server: Server) -> Iterator[None]:
    try:
        with server.errors():
            yield
    except StatementFailure as error:
        raise failed(error.said) from error
    except Refused as error:
        raise failed(str(error)) from error
