"""A connection to the server, whichever kind it is, through SQLAlchemy Core."""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cached_property, lru_cache, partial
from threading import get_ident
from typing import Any, NamedTuple, TypeVar, cast

import sqlalchemy as sa

from storage.errors import Failure
from storage.reader import Row
from storage.server import mysql, sqlite
from storage.server.address import Address, MysqlAddress, Purpose
from storage.server.background import finished, started
from storage.server.errors import Refused
from storage.server.own_views import through_views, to_insert, to_read

Values = Mapping[str, Any]
Statement = str | sa.Executable
NO_VALUES: Values = {}
_Result = TypeVar("_Result")

_STATEMENT_BYTES, _STATEMENTS_AHEAD = 1 << 20, 6
_SWITCH_SECONDS = 0.0002  # the server idles while the sending thread waits for the GIL, by default 5 ms at a time
_ROW_BYTES = 512  # beside its long values
# An account sees only the tables that it has a right on.
_VISIBLE = """SELECT table_name FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name IN ('audit_streams', 'audit_own_streams')"""
_COLUMNS = """SELECT LOWER(column_name), LOWER(data_type), datetime_precision, extra FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = :table ORDER BY ordinal_position"""


class ColumnType(NamedTuple):
    name: str  # such as `json` or `timestamp`
    fraction: int | None  # digits of a second, for a time
    is_generated: bool


class Server:
    """In SQL text a parameter is `:name`, and a tuple serves `IN :name`. Values come back as from SQLite."""

    def __init__(self, address: Address, purpose: Purpose) -> None:
        self.address, self.is_mysql = address, isinstance(address, MysqlAddress)
        # SQLite has no locks on rows, so there a writer takes the whole file from the start.
        self._begin = "BEGIN" if self.is_mysql or purpose == "read" else "BEGIN IMMEDIATE"
        self._charset = "utf8mb4"  # in which the server reads statements
        self._sending: deque[Future[Any]] = deque()
        self._thread: int | None = None  # which waits for those
        with self.errors():
            self.connection = _engine(address, purpose).connect()
        self.is_enrolled = self.is_mysql and self.tuples(_VISIBLE) == [(to_read("audit_streams"),)]
        if self.is_enrolled:
            sa.event.listen(self.connection, "before_cursor_execute", _through_views, retval=True)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turns what the driver raises into a `Failure`. Every use of the connection stands inside this."""
        self.settle()
        try:
            yield
        except sa.exc.DBAPIError as error:
            if isinstance(self.address, MysqlAddress):
                raise mysql.failure_of(error.orig, self.address) from error
            raise sqlite.failure_of(error.orig, self.address) from error

    def meanwhile(self, work: Callable[[], _Result]) -> Future[_Result]:
        """The caller prepares further statements while the server runs this one. Any other use waits for them all."""
        if not self.is_mysql:
            return finished(work())
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._thread = get_ident()
        if len(self._sending) == _STATEMENTS_AHEAD:
            self._sending.popleft().result()
        earlier = self._sending[-1] if self._sending else None
        outcome = started(work, after=earlier)
        self._sending.append(outcome)
        return outcome

    def later(self, query: Callable[[], Iterable[_Result]]) -> Iterator[_Result]:
        """The server starts on it now, and the caller waits only once it reads the result."""
        found = self.meanwhile(query)

        def read() -> Iterator[_Result]:
            yield from found.result()

        return read()

    def settle(self) -> None:
        if self._sending and get_ident() == self._thread:
            last = self._sending[-1]
            wait([last])  # after an interrupt, the connection is still in use
            self._sending.clear()
            last.result()

    def close(self) -> None:
        with suppress(Failure), self.errors():
            self.connection.close()

    def execute(self, statement: Statement, values: Values = NO_VALUES) -> sa.CursorResult[Any]:
        if isinstance(statement, str):
            statement = _text(statement, tuple(name for name, value in values.items() if isinstance(value, tuple)))
        with self.errors():
            self._announce("utf8mb4")
            return self.connection.execute(statement, values)

    def run(self, sql: str | bytes) -> None:
        """A statement without parameters, as it is written. Bytes reach the driver untouched."""
        with self.errors():
            self._announce("binary" if isinstance(sql, bytes) else "utf8mb4")
            self.connection.exec_driver_sql(cast(str, sql), execution_options={"no_parameters": True})

    def _announce(self, charset: str) -> None:
        """MySQL finds a long literal's end sooner in `binary`. The literal is still taken as UTF-8."""
        if charset != self._charset:
            self.connection.exec_driver_sql(f"SET character_set_client = {charset}")
            self._charset = charset

    def call(self, procedure: str, *arguments: Any) -> Any:
        """One of those in `isolation`. Returns the first value that it selects, if any."""
        values = self._sendable({f"argument_{at}": value for at, value in enumerate(arguments)})
        words = [str(value) if isinstance(value, sa.ColumnElement) else f":{name}" for name, value in values.items()]
        result = self.execute(f"CALL audit_{procedure}({', '.join(words)})", values)
        with self.errors():
            return result.scalar() if result.returns_rows else None

    def tuples(self, statement: Statement, values: Values = NO_VALUES) -> list[Any]:
        with self.errors():
            return list(map(tuple, self.execute(statement, values).all()))

    def value(self, statement: Statement, values: Values = NO_VALUES) -> Any:
        """The first column of the first row, or None."""
        with self.errors():
            return self.execute(statement, values).scalar()

    def rows(self, statement: Statement, values: Values = NO_VALUES, /) -> Iterator[Row]:
        with self.errors():
            result = self.execute(statement, values)
            names, found = list(result.keys()), result.all()
        return (dict(zip(names, row, strict=True)) for row in found)

    def update(self, table: str, changes: Values, where: Values) -> int:
        """Returns how many rows matched."""
        target = table_of(table, *changes, *where)
        matching = target.update().where(*(target.c[name] == value for name, value in where.items()))
        return self.execute(matching.values(self._sendable(changes))).rowcount

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """All of the rows or, on `Refused`, none."""
        self.insertion(table, columns, rows)()

    def insertion(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Callable[[], object]:
        """Prepares an `insert`, without the connection."""
        statement = table_of(table, *columns).insert()
        if len(rows) == 1:
            return lambda: self.execute(statement.values(self._sendable(dict(zip(columns, rows[0], strict=True)))))
        if not self.is_mysql:
            return partial(self._insert_each, statement, rows)
        head = f"INSERT INTO {table} (`{'`, `'.join(columns)}`)"
        if self.is_enrolled:
            head = through_views(head)
        return partial(self.run, mysql.with_values(self._driver, head, rows))

    @cached_property
    def _driver(self) -> Any:
        return self.connection.connection.driver_connection

    def _insert_each(self, statement: sa.Insert, rows: Sequence[Sequence[Any]]) -> None:
        with self.errors():
            savepoint = self.connection.begin_nested()
        try:
            with self.errors():
                self.connection.exec_driver_sql(str(statement.compile(self.connection)), list(map(tuple, rows)))
        except Refused:
            with self.errors():
                savepoint.rollback()
            raise
        with self.errors():
            savepoint.commit()

    def columns(self, table: str) -> dict[str, ColumnType]:
        """Empty where there is no such table."""
        if not self.is_mysql:
            found = self.tuples("SELECT LOWER(name), LOWER(type) FROM pragma_table_info(:table)", {"table": table})
            return {name: ColumnType(type, None, False) for name, type in found}
        if not self.is_enrolled:
            return self._mysql_columns(table)
        writable = self._mysql_columns(to_insert(table))
        readable = self._mysql_columns(to_read(table))
        return {name: type._replace(is_generated=name not in writable) for name, type in readable.items()}

    def _mysql_columns(self, table: str) -> dict[str, ColumnType]:
        return {
            name: ColumnType(type, fraction, bool(re.search("(VIRTUAL|STORED) GENERATED", extra or "")))
            for name, type, fraction, extra in self.tuples(_COLUMNS, {"table": table})
        }

    def qualified(self, table: str) -> str:
        """A name of the table that no WITH clause hides."""
        dialect = self.connection.dialect
        schema = dialect.identifier_preparer.quote_identifier(dialect.default_schema_name or "main")
        return f"{schema}.{table}"

    @cached_property
    def statement_bytes(self) -> int:
        """So much text and data may go into one `insert`. A statement that is too long ends the connection."""
        if not self.is_mysql:
            return _STATEMENT_BYTES
        return min(_STATEMENT_BYTES, self._packet_bytes // 16)  # bytes double on the wire; a character may take four

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """For a writer, all or nothing. For a reader, one moment's state."""
        self.execute(self._begin)
        try:
            yield
            with self.errors():
                self.connection.commit()  # where a cluster reports a conflict
        except BaseException:
            with suppress(Failure):
                self.settle()
            with suppress(Failure), self.errors():
                self.connection.rollback()
            raise

    @cached_property
    def _packet_bytes(self) -> int:
        return int(self.value("SELECT @@max_allowed_packet"))

    def _sendable(self, row: Values) -> dict[str, Any]:
        """A value that is too long for one statement goes ahead in pieces."""
        sendable = dict(row)
        for name, value in row.items():
            is_long = isinstance(value, str | bytes) and len(value) > 4096 and len(value) > self.statement_bytes
            if is_long and self.is_mysql:
                sendable[name] = self._sent_in_pieces(value, f"@long_{name}")
        return sendable

    def _sent_in_pieces(self, value: str | bytes, variable: str) -> sa.ColumnElement[Any]:
        data, step = value.encode() if isinstance(value, str) else value, self.statement_bytes
        if len(data) > self._packet_bytes:
            raise Refused(f"{len(data):,} bytes are more than its max_allowed_packet of {self._packet_bytes:,}")
        self.execute(f"SET {variable} = X''")
        for start in range(0, len(data), step):
            self.execute(f"SET {variable} = CONCAT({variable}, :piece)", {"piece": data[start : start + step]})
        if self.value(f"SELECT LENGTH({variable})") != len(data):
            raise Refused(f"a value of {len(data):,} bytes did not arrive whole")
        return sa.literal_column(f"CONVERT({variable} USING utf8mb4)" if isinstance(value, str) else variable)


class Inserter:
    """Gathers rows into few statements. A row that the server refuses is reported by its event, and stops no other."""

    def __init__(
        self, server: Server, table: str, columns: Sequence[str], on_refusal: Callable[[int, Refused], object]
    ) -> None:
        self._server, self._table, self._columns, self._on_refusal = server, table, columns, on_refusal
        self._limit = server.statement_bytes
        self._seqs: list[int] = []
        self._rows: list[Sequence[Any]] = []
        self._size = 0

    def add(self, seq: int, row: Sequence[Any], size: int) -> None:
        """`size` is that of the row's long values."""
        size += _ROW_BYTES
        if self._size + size > self._limit:
            self.flush()
        self._seqs.append(seq)
        self._rows.append(row)
        self._size += size

    def flush(self) -> None:
        seqs, rows = self._seqs, self._rows
        self._seqs, self._rows, self._size = [], [], 0
        if rows:
            self._server.meanwhile(self._insertion(seqs, rows))

    def _insertion(self, seqs: list[int], rows: list[Sequence[Any]]) -> Callable[[], None]:
        insert_all = self._server.insertion(self._table, self._columns, rows)

        def insert() -> None:
            try:
                insert_all()
            except Refused as refusal:
                if half := len(rows) // 2:
                    self._insertion(seqs[:half], rows[:half])()
                    self._insertion(seqs[half:], rows[half:])()
                else:
                    self._on_refusal(seqs[0], refusal)

        return insert


def connected(address: Address, purpose: Purpose = "read") -> AbstractContextManager[Server]:
    return closing(Server(address, purpose))


def _through_views(_connection: object, _cursor: object, sql: Any, values: object, *_: object) -> tuple[Any, object]:
    if isinstance(sql, bytes):
        return sql, values
    head, word, rows = sql.partition(" VALUES ") if sql.startswith("INSERT") else (sql, "", "")
    return through_views(head) + word + rows, values


def table_of(name: str, *columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, dict.fromkeys(columns)))


def _engine(address: Address, purpose: Purpose) -> sa.Engine:
    """Both drivers commit each statement, unless a transaction was begun in so many words."""
    if isinstance(address, MysqlAddress):
        creator = partial(mysql.connect, address, purpose)
        return sa.create_engine("mysql+pymysql://", creator=creator, poolclass=sa.NullPool, paramstyle="format")
    return sa.create_engine("sqlite://", creator=lambda: sqlite.connect(address, purpose), poolclass=sa.NullPool)


@lru_cache(maxsize=256)
def _text(sql: str, lists: tuple[str, ...]) -> sa.TextClause:
    return sa.text(sql).bindparams(*(sa.bindparam(name, expanding=True) for name in lists if f":{name}" in sql))
