"""MySQL or MariaDB as the server."""

import re
import ssl
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

import pymysql
from pymysql.constants import CLIENT, FIELD_TYPE

from storage.errors import Failure
from storage.server.address import MysqlAddress
from storage.server.connection import NO_VALUES, ColumnType, Server, Values
from storage.server.errors import Refused
from storage.server.mysql_errors import failure_of

# Without backslash escapes, quoting a text is one fast `replace`. A writer that falls silent loses its locks.
_WRITER = """sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES,NO_ENGINE_SUBSTITUTION', wait_timeout = 120,
    innodb_lock_wait_timeout = {wait}, lock_wait_timeout = {wait}"""
_READER = "lock_wait_timeout = {wait}, net_write_timeout = 3600"
TEXT_OR_COMMENT = r"""(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|(?:--\s|\#)[^\n]*|/\*(?![!M]).*?\*/"""
_PARAMETER = rf"{TEXT_OR_COMMENT}|:([A-Za-z_]\w*)"
_COLUMNS = """SELECT LOWER(column_name), data_type, datetime_precision,
    extra LIKE '%STORED%' OR extra LIKE '%VIRTUAL%'
    FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = :table"""
_TIMES = (FIELD_TYPE.DATE, FIELD_TYPE.TIME, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP)


class Mysql(Server):
    dialect, for_update, begin = "mysql", "FOR UPDATE", "BEGIN"
    address: MysqlAddress

    def __init__(self, address: MysqlAddress, writes: bool) -> None:
        self.address = address
        self._streaming: tuple[Any, deque[Any]] | None = None
        conversions = {kind: how for kind, how in pymysql.converters.conversions.items() if kind not in _TIMES}
        session = (_WRITER if writes else _READER).format(wait=max(1, int(address.timeout * 0.75)))
        with self.errors():
            self.driver = pymysql.connect(
                host="localhost" if address.socket else address.host,
                port=address.port,
                unix_socket=address.socket,
                user=address.user,
                password=address.password.encode(errors="surrogateescape"),
                database=address.database,
                charset="utf8mb4",
                autocommit=True,
                client_flag=CLIENT.FOUND_ROWS,
                conv=conversions | {FIELD_TYPE.NEWDECIMAL: _number},
                connect_timeout=min(10, address.timeout),
                read_timeout=address.timeout,
                write_timeout=address.timeout,
                **_encryption(address),
            )
        self.execute(f"SET time_zone = '+00:00', {session}")
        isolation = "READ COMMITTED" if writes else "REPEATABLE READ, READ ONLY"
        self.execute(f"SET SESSION TRANSACTION ISOLATION LEVEL {isolation}")

    def cursor(self, sql: str, values: Values = NO_VALUES) -> Any:
        return self._send(self._filled(sql, values))

    def stream(self, sql: str, values: Values = NO_VALUES) -> tuple[list[str], Iterator[Any]]:
        cursor, ahead = self._send(self._filled(sql, values), pymysql.cursors.SSCursor), deque[Any]()
        self._streaming = cursor, ahead
        names = [column[0] for column in cursor.description or ()]
        return names, iter(lambda: ahead.popleft() if ahead else self._next_of(cursor), None)

    def close(self) -> None:
        """Left to itself, the driver would try to read the rest of a stream from the closed connection."""
        if self._streaming and (result := self._streaming[0]._result):
            result.unbuffered_active = False
        super().close()

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        variables, literal = count(), self._literal
        tuples = "),(".join([",".join([literal(value, variables) for value in row]) for row in rows])
        self._send(f"INSERT INTO {table} (`{'`,`'.join(columns)}`) VALUES ({tuples})")

    def columns(self, table: str) -> dict[str, ColumnType]:
        return {name: ColumnType(*kind) for name, *kind in self.tuples(_COLUMNS, {"table": table})}

    def qualified(self, table: str) -> str:
        return f"`{self.address.database.replace('`', '``')}`.{table}"

    @cached_property
    def statement_bytes(self) -> int:
        """Bytes double on the wire, and a character may take four. A statement that is too long ends the connection."""
        return min(1 << 20, self._packet_bytes // 16)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except pymysql.Error as error:
            raise failure_of(error, self.address) from error

    @cached_property
    def _packet_bytes(self) -> int:
        return int(self.value("SELECT @@max_allowed_packet"))

    def _next_of(self, cursor: Any) -> Any:
        return cursor.fetchone() if self._streaming and self._streaming[0] is cursor else None

    def _filled(self, sql: str, values: Values) -> str:
        variables = count()

        def substitute(token: re.Match[str]) -> str:
            if token[1] and token[1] not in values:
                raise Failure(f"the query needs a value for :{token[1]}; give it with --param NAME=VALUE")
            return self._literal(values[token[1]], variables) if token[1] else token[0]

        return re.sub(_PARAMETER, substitute, sql)

    def _send(self, sql: str, kind: Any = None) -> Any:
        with self.errors():
            if self._streaming:  # a connection carries one result at a time
                (unfinished, ahead), self._streaming = self._streaming, None
                ahead.extend(unfinished)
            cursor = self.driver.cursor(kind)
            cursor.execute(sql.encode(errors="replace"))
        return cursor

    def _literal(self, value: Any, variables: Iterator[int]) -> str:
        if value is None:
            return "NULL"
        if type(value) is int:
            return str(value)
        if value == ():
            return "(NULL)"
        if isinstance(value, str | bytes) and len(value) > 4096 and len(value) > self.statement_bytes:
            return self._in_pieces(value, f"@long{next(variables)}")
        return self.driver.escape(value)  # type: ignore[no-any-return]

    def _in_pieces(self, value: str | bytes, variable: str) -> str:
        """Put a long value together on the server. Returns the expression that stands for it."""
        data, step = value.encode() if isinstance(value, str) else value, self.statement_bytes
        if len(data) > self._packet_bytes:
            raise Refused(f"{len(data):,} bytes are more than its max_allowed_packet of {self._packet_bytes:,}")
        for start in range(0, len(data), step):
            piece = f"X'{data[start : start + step].hex()}'"
            self._send(f"SET {variable} = {f'CONCAT({variable}, {piece})' if start else piece}")
        if self.value(f"SELECT LENGTH({variable})") != len(data):
            raise Refused(f"a value of {len(data):,} bytes did not arrive whole")
        return f"CONVERT({variable} USING utf8mb4)" if isinstance(value, str) else variable


def _number(text: str) -> int | float:
    return float(text) if "." in text else int(text)


def _encryption(address: MysqlAddress) -> dict[str, Any]:
    if address.encryption == "off":
        return {"ssl_disabled": True}
    try:
        context = ssl.create_default_context(cafile=address.ca)
    except OSError as error:
        problem = "holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else f"cannot be read ({error})"
        raise Failure(f"{address.ca} {problem}; correct `ca` in [server]") from error
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which the certificates that MySQL makes for itself fail
    context.check_hostname = address.encryption == "verify"
    if address.encryption == "unverified":
        context.verify_mode = ssl.CERT_NONE
    return {"ssl": context}
