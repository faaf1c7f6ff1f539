"""What MySQL's and MariaDB's errors mean to a user."""

import ssl

import pymysql

from storage.errors import Failure
from storage.server.address import MysqlAddress
from storage.server.errors import Deadlock, NoSuchTable, Refused, StatementFailure

_RIGHTS = "grant SELECT to read, INSERT and UPDATE to sync, and CREATE, ALTER and INDEX for `audit server upgrade`"
_WEAKER = 'name its authority with `ca` in [server], or accept less with tls = "verify-ca", "unverified" or "off"'
_LOST = "stopped answering; check that it runs, or raise `timeout` in [server]"

_MEANINGS: dict[tuple[int, ...], tuple[type[Failure], str]] = {
    # MySQL hides that a user is unknown behind a login method chosen at random, which may be one that it lacks.
    (1045, 1698, 1524): (Failure, "refused the login; check the user and the password (in a URL, % is written %25)"),
    (1820, 1862, 3118, 4151): (Failure, "has locked this account ({said}); unlock it, or renew its password"),
    (1130, 1129): (Failure, "does not let this machine in ({said}); create the account for this host"),
    (1044,): (Failure, f"has no such database, or gives this account no right on it; create it, and {_RIGHTS}"),
    (1049,): (Failure, "has no such database; create it, or correct its name"),
    (1142, 1143, 1227): (Failure, f"denies this account a right ({{said}}); {_RIGHTS}"),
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
_REFUSING_CODES = (1118, 1265, 1301, 1364, 1366, 1644, 3819)


def failure_of(error: pymysql.Error, address: MysqlAddress) -> Failure:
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
