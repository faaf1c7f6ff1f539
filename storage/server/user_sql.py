"""A user's own SQL on the server's tables as they are. It may read and nothing else, whatever the account may do."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from storage.errors import Failure
from storage.server.connection import Server, connected
from storage.server.errors import Refused, StatementFailure
from storage.user_sql import ONLY_READS, Result, distinct, failed, run_in_sqlite

_TEXT_OR_COMMENT = r"""(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|(?:--\s|\#)[^\n]*|/\*(?![!M]).*?\*/"""
# The session is read-only already. That would still allow SET GLOBAL, KILL, and SELECT INTO OUTFILE.
_READING = r"(?i)[\s(]*(SELECT|WITH|TABLE|VALUES|SHOW|EXPLAIN|DESCRIBE|DESC)\b"
_WRITING_A_FILE = r"(?i)\b(OUTFILE|DUMPFILE)\b"


@contextmanager
def running(server: Server, sql: str, parameters: Mapping[str, str]) -> Iterator[Result]:
    """The rows are not all held in memory."""
    driver: Any = server.connection.connection.driver_connection
    if not server.is_mysql:
        yield run_in_sqlite(driver, sql, parameters)
        return
    statement = _statement(sql, parameters).execution_options(stream_results=True)
    with _as_the_users_mistake(server):
        result = server.execute(statement, parameters)
        names = distinct(list(result.keys()))
        try:
            yield names, (dict(zip(names, row, strict=True)) for row in result)
        except BaseException:  # such as a closed pipe; the driver would read all the rest before it lets go
            with suppress(Failure), server.errors(), connected(server.address) as other:
                other.execute(f"KILL QUERY {driver.thread_id():d}")
                for _ in result:
                    pass
            raise


def _statement(sql: str, parameters: Mapping[str, str]) -> sa.TextClause:
    words = re.sub(_TEXT_OR_COMMENT, " ", sql)
    if not re.match(_READING, words) or re.search(_WRITING_A_FILE, words):
        raise Failure(ONLY_READS)
    # To SQLAlchemy a colon starts a parameter even inside a string.
    statement = sa.text(re.sub(_TEXT_OR_COMMENT, lambda text: text[0].replace(":", "\\:"), sql))
    for name in statement.compile().params.keys() - parameters.keys():
        raise Failure(f"the query needs a value for :{name}; give it with --param NAME=VALUE")
    return statement


@contextmanager
def _as_the_users_mistake(server: Server) -> Iterator[None]:
    try:
        with server.errors():
            yield
    except StatementFailure as error:
        raise failed(error.said) from error
    except Refused as error:
        raise failed(str(error)) from error
