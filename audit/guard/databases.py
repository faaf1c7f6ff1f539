"""What database clients are told to do."""

import re
from collections.abc import Iterator

from audit.shell.model import Command
from audit.shell.options import arguments_of

# For each client, the options whose value is a statement.
_STATEMENT_OPTIONS = {
    **dict.fromkeys(("mysql", "mariadb", "mycli", "mysqlsh", "cockroach", "cqlsh"), "-e --execute --init-command"),
    **dict.fromkeys(("psql", "pgcli"), "-c --command"),
    **dict.fromkeys(("sqlite3", "sqlite", "duckdb"), "-c -cmd"),
    **dict.fromkeys(("mongo", "mongosh"), "--eval"),
    **dict.fromkeys(("clickhouse-client", "clickhouse", "sqlcmd"), "-q -Q --query"),
    "sqlplus": "",
}
CLIENTS = "|".join(_STATEMENT_OPTIONS)

_TEXT_OR_COMMENT = r"""(?s)'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`[^`]*+`?|(?:--|\#)[^\n]*|/\*(?!!).*?(?:\*/|\Z)"""
_DROPPING = (
    r"(?im)(?:^|;|\bbegin\b)[ \t]*+(?:drop\s++(?!temp)|truncate\b(?!\s*\())"
    r"|\bdrop\s++(?:column|partition)\b|\.drop(?:Database)?\(\)"
)


def sql_of(command: Command) -> str:
    """From its options, its operands and its input, as far as they are known."""
    given = arguments_of(command)
    statements = given.values(_STATEMENT_OPTIONS.get(command.program, "-e -c --execute --command"))
    if command.program in ("sqlite3", "sqlite", "duckdb"):
        statements += given.operands[1:]
    return ";\n".join(filter(None, [*statements, command.stdin]))


def bare_sql(command: Command) -> str:
    """Without strings, quoted names and comments."""
    return re.sub(_TEXT_OR_COMMENT, " ", sql_of(command))


def dropping(command: Command, _home: str) -> Iterator[str]:
    if ":memory:" not in command.args and (found := re.search(_DROPPING, bare_sql(command))):
        yield found[0]
