"""A connection to the server, whichever kind it is.

Statements go straight to the driver. SQLAlchemy serves the migrations alone: importing it takes longer than
a whole sync with nothing new, and longer than a rule may wait.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, NamedTuple

from storage.errors import Failure
from storage.reader import Row
from storage.server.address import Address, SqliteAddress
from storage.server.errors import Refused

Values = Mapping[str, Any]
NO_VALUES: Values = {}


class ColumnType(NamedTuple):
    name: str  # such as `json` or `timestamp`
    fraction: int | None  # digits of a second, for a time
    is_generated: bool


class Server(ABC):
    """Parameters are written `:name`; one that is a tuple serves `IN :name`. Values come back as from SQLite."""

    address: Address
    driver: Any
    dialect: str
    for_update: str
    begin: str

    @abstractmethod
    def cursor(self, sql: str, values: Values = NO_VALUES) -> Any:
        """The driver's, with the statement run."""

    @abstractmethod
    def errors(self) -> AbstractContextManager[None]:
        """Turns what the driver raises into a `Failure`."""

    @abstractmethod
    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """All of the rows or, on `Refused`, none."""

    @abstractmethod
    def columns(self, table: str) -> dict[str, ColumnType]:
        """Empty where there is no such table."""

    @abstractmethod
    def qualified(self, table: str) -> str:
        """A name of the table that no WITH clause hides."""

    @property
    def statement_bytes(self) -> int:
        """So much text and data may go into one `insert`."""
        return 1 << 20

    def close(self) -> None:
        with suppress(Failure), self.errors():
            self.driver.close()

    def execute(self, sql: str, values: Values = NO_VALUES) -> int:
        """Returns how many rows matched."""
        return int(self.cursor(sql, values).rowcount)

    def update(self, table: str, changes: Values, where: Values) -> int:
        assignments = ", ".join(f"`{name}` = :{name}" for name in changes)
        conditions = " AND ".join(f"{name} = :its_{name}" for name in where)
        values = {**changes, **{f"its_{name}": value for name, value in where.items()}}
        return self.execute(f"UPDATE {table} SET {assignments} WHERE {conditions}", values)

    def tuples(self, sql: str, values: Values = NO_VALUES) -> list[Any]:
        with self.errors():
            return list(self.cursor(sql, values).fetchall())

    def value(self, sql: str, values: Values = NO_VALUES) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.tuples(sql, values)), None)

    def stream(self, sql: str, values: Values = NO_VALUES) -> tuple[list[str], Iterator[Any]]:
        """The column names, and tuples that are not all held in memory. Read them inside `errors`."""
        cursor = self.cursor(sql, values)
        return [column[0] for column in cursor.description], cursor

    def rows(self, sql: str, values: Values = NO_VALUES, /) -> Iterator[Row]:
        names, tuples = self.stream(sql, values)
        with self.errors():
            for row in tuples:
                yield dict(zip(names, row, strict=True))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """For a writer, all or nothing. For a reader, one moment's state."""
        self.execute(self.begin)
        try:
            yield
        except BaseException:
            with suppress(Failure):
                self.execute("ROLLBACK")
            raise
        self.execute("COMMIT")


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
        size += 512
        if self._size + size > self._limit:
            self.flush()
        self._seqs.append(seq)
        self._rows.append(row)
        self._size += size

    def flush(self) -> None:
        seqs, rows = self._seqs, self._rows
        self._seqs, self._rows, self._size = [], [], 0
        if rows:
            self._insert(seqs, rows)

    def _insert(self, seqs: list[int], rows: list[Sequence[Any]]) -> None:
        try:
            self._server.insert(self._table, self._columns, rows)
        except Refused as refusal:
            if half := len(rows) // 2:
                self._insert(seqs[:half], rows[:half])
                self._insert(seqs[half:], rows[half:])
            else:
                self._on_refusal(seqs[0], refusal)


def connected(address: Address, *, writes: bool = False) -> AbstractContextManager[Server]:
    if isinstance(address, SqliteAddress):
        from storage.server.sqlite import Sqlite

        return closing(Sqlite(address, writes))
    from storage.server.mysql import Mysql

    return closing(Mysql(address, writes))
