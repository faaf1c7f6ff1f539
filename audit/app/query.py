"""A user's own SQL, on the journal or the server."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from audit.app import opening
from audit.system.home import Home
from queries import named_queries
from storage import user_sql
from storage.errors import Failure
from storage.journal import OnProgress


def statement_of(sql_or_name: str) -> str:
    named = named_queries()
    if sql_or_name not in named and len(sql_or_name.split()) <= 1:
        raise Failure(f"there is no query named `{sql_or_name}`; the names are {', '.join(named)}")
    return named.get(sql_or_name, sql_or_name)


@contextmanager
def result_of(
    home: Home,
    sql: str,
    values: Mapping[str, str],
    from_server: bool,
    warn: opening.Warn = lambda _: None,
    on_progress: OnProgress | None = None,
) -> Iterator[user_sql.Result]:
    if not from_server:
        with opening.reading(home, warn, on_progress) as reader:
            yield user_sql.run(reader, sql, values)
        return
    from storage.server.user_sql import running  # with SQLAlchemy

    with opening.server(home) as server, running(server, sql, values) as result:
        yield result
