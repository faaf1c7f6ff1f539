"""Connecting to MySQL or MariaDB, and what their errors mean to a user."""

import re
import ssl
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pymysql
from pymysql.constants import CLIENT, FIELD_TYPE, SERVER_STATUS

from storage.errors import Failure
from storage.server.address import MysqlAddress, Purpose
from storage.server.errors import Deadlock, Denied, NoSuchTable, Refused, StatementFailure

_SESSIONS: dict[Purpose, str] = {
    # A report's groups take 2 kB each, and twice the time once they spill to disk.
    "read": """lock_wait_timeout = {wait}, net_write_timeout = 3600,
        tmp_table_size = GREATEST(@@tmp_table_size, 64 << 20),
        max_heap_table_size = GREATEST(@@max_heap_table_size, 64 << 20)""",
    # Without backslash escapes, quoting a text is one fast `replace`. A writer that falls silent loses its locks.
    "write": """sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES,NO_ENGINE_SUBSTITUTION', wait_timeout = 120,
        innodb_lock_wait_timeout = {wait}, lock_wait_timeout = {wait}""",
    # Whatever the server's own settings, tables are described in one way.
    "migrate": "sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', lock_wait_timeout = 30",
}
_TIMES = (FIELD_TYPE.DATE, FIELD_TYPE.TIME, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP)
# Right only without backslash escapes, and in a character set such as ours, where no other character holds a quote.
_PLAIN_LITERALS: dict[type, Callable[[Any], bytes]] = {
    type(None): lambda _: b"NULL",
    int: lambda number: b"%d" % number,
    str: lambda text: b"'%b'" % text.encode().replace(b"'", b"''"),
    bytes: lambda data: b"_binary'%b'" % data.replace(b"'", b"''"),
}

FORBIDDEN = 31000  # what our procedures signal, with the remedy in their text

_OLDEST = {"MariaDB": (10, 6), "MySQL": (8, 0)}
_TRAITS = "SHOW VARIABLES WHERE variable_name IN ('version', 'wsrep_on')"
_RIGHTS = "grant SELECT to read, INSERT and UPDATE to sync, and CREATE, ALTER and INDEX for `audit server upgrade`"
_OTHER_ACCOUNT = "use the administrator's account"
_LOGIN = (
    "check the user and the password (in a URL, % is written %25); "
    "a machine's are void once it is revoked or enrolled anew"
)
_WEAKER = 'name its authority with `ca` in [server], or accept less with tls = "verify-ca", "unverified" or "off"'
_LOST = "stopped answering; check that it runs, or raise `timeout` in [server]"

_MEANINGS: dict[tuple[int, ...], tuple[type[Failure], str]] = {
    # MySQL hides that a user is unknown behind a login method chosen at random, which may be one that it lacks.
    (1045, 1698, 1524): (Failure, f"refused the login; {_LOGIN}"),
    (1820, 1862, 3118, 4151): (Failure, "has locked this account ({said}); unlock it, or renew its password"),
    (1130, 1129): (Failure, "does not let this machine in ({said}); create the account for this host"),
    (1044,): (Failure, f"has no such database, or gives this account no right on it; create it, and {_RIGHTS}"),
    (1049,): (Failure, "has no such database; create it, or correct its name"),
    (1142, 1143, 1227, 1370, 1410): (Denied, f"denies this account a right ({{said}}); {_OTHER_ACCOUNT}, or {_RIGHTS}"),
    (FORBIDDEN,): (Failure, "says that {said}"),
    (1356, 1449): (Failure, "has lost the account that enrolled this machine; run `audit server enroll` as another"),
    (1665,): (Failure, "logs statements, which is unsafe here; set binlog_format to MIXED or ROW there"),
    (1047,): (Failure, "is a node that has lost its cluster ({said}); try again later, or name another node"),
    (2059,): (Failure, "wants a login method that is not supported ({said}); give the account a password"),
    (1146, 1054): (NoSuchTable, "lacks a table or column ({said}); run `audit server upgrade`"),
    (1205,): (Failure, "stayed locked by another client; try again later"),
    (1213,): (Deadlock, "undid the transaction in a deadlock; try again"),
    (1021, 1114): (Failure, "is full ({said}); free some space there"),
    (1290, 1836): (Failure, "is read-only ({said}); name the primary server"),
    (1040, 1203, 1226): (Failure, "takes no more connections ({said}); try again later"),
    (3159,): (Failure, "insists on TLS; name its authority with `ca` in [server]"),
    (2026,): (Failure, 'offers no TLS; switch it on there, or accept plain text with tls = "off" in [server]'),
    (2003,): (Failure, "cannot be reached ({said}); check that it runs, and its host and port"),
    (0, 1053, 1927, 2006, 2013, 4031): (Failure, _LOST),
}

# Errors about the values of one statement. After any other, the transaction may be gone.
_REFUSING_STATES = ("22", "23", "45")
_REFUSING_CODES = (1118, 1265, 1301, 1364, 1366, 1369, 1644, 3819)


def connect(address: MysqlAddress, purpose: Purpose) -> "pymysql.Connection[Any]":
    conversions = {kind: how for kind, how in pymysql.converters.conversions.items() if kind not in _TIMES}
    session = _SESSIONS[purpose].format(wait=max(1, int(address.timeout * 0.75)))
    driver = pymysql.connect(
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
        init_command=f"SET time_zone = '+00:00', group_concat_max_len = {1 << 30}, {session}",
        **_encryption(address),
    )
    isolation = "REPEATABLE READ, READ ONLY" if purpose == "read" else "READ COMMITTED"
    with driver.cursor() as cursor:
        cursor.execute(_TRAITS)
        traits = dict(cursor.fetchall())
        _require_recent(traits["version"], address)
        cursor.execute(f"SET SESSION TRANSACTION ISOLATION LEVEL {isolation}")
        if traits.get("wsrep_on") == "ON":  # a Galera node then answers with all that any other has committed
            cursor.execute("SET wsrep_sync_wait = 1")
    return driver


def with_values(driver: Any, head: str, rows: Iterable[Sequence[Any]]) -> bytes:
    """An INSERT. The driver would take three times as long, and write bytes in hex, at twice their size."""
    has_plain_quotes = driver.server_status & SERVER_STATUS.SERVER_STATUS_NO_BACKSLASH_ESCAPES
    literal_for = (_PLAIN_LITERALS if has_plain_quotes else {}).get

    def escaped(value: object) -> bytes:
        return str(driver.escape(value)).encode(errors="surrogateescape")

    listed = [b",".join([literal_for(type(value), escaped)(value) for value in row]) for row in rows]
    return b"%b VALUES (%b)" % (head.encode(), b"),(".join(listed))


def _require_recent(version: str, address: MysqlAddress) -> None:
    product = "MariaDB" if "MariaDB" in version else "MySQL"
    numbers = re.findall(r"\d+", version)[:2]
    if tuple(map(int, numbers)) < _OLDEST[product]:
        oldest = ".".join(map(str, _OLDEST[product]))
        raise Failure(f"the server {address} is {product} {'.'.join(numbers)}; upgrade it to {oldest} or later")


def failure_of(error: Any, address: MysqlAddress) -> Failure:
    code, cause = error.args[0], getattr(error, "original_exception", None)
    said = " ".join(str(getattr(cause, "strerror", None) or cause or error.args[-1]).split())[:200].rstrip(".")
    if isinstance(cause, ssl.SSLError):
        said = getattr(cause, "verify_message", said).rstrip(".")
        return Failure(f"the server {address} could not be verified over TLS ({said}); {_WEAKER}")
    if code in _REFUSING_CODES or (getattr(error, "sqlstate", None) or "").startswith(_REFUSING_STATES):
        return Refused(said)
    unknown = StatementFailure, "failed ({said}); see its error log"
    kind, meaning = next((meaning for codes, meaning in _MEANINGS.items() if code in codes), unknown)
    message = f"the server {address} {meaning.format(said=said)}"
    return kind(message, said) if issubclass(kind, StatementFailure) else kind(message)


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
    if address.cert:
        try:
            context.load_cert_chain(address.cert, address.key, password="")
        except OSError as error:
            remedy = "`cert` and `key` in [server] name a certificate and its key, in PEM form and without a passphrase"
            raise Failure(f"the certificate {address.cert} cannot be used ({error}); {remedy}") from error
    return {"ssl": context}
