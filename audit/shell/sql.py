"""What database clients are told to do."""

import re

from audit.model.command import Command
from audit.shell.options import spelled_in_full, split
from audit.shell.valued_options import VALUED

ANY_CLIENT = "sql"  # stands for the library or tool through which code or a tool call sends a statement

_TAKING_OPERANDS = ("bq", "cypher-shell", "isql", "isql-fb", "hbase", "rman", "db2", "hdbsql", "influx3", "dbaccess")
_MYSQL = ("mysql", "mariadb", "mycli", "mysqlsh")
# For each client, the options whose value is a statement.
_STATEMENT_OPTIONS = {
    **dict.fromkeys((*_MYSQL, "cockroach", "cqlsh"), "-e --execute --init-command"),
    **dict.fromkeys(("psql", "pgcli", "usql"), "-c --command"),
    **dict.fromkeys(("sqlite3", "sqlite", "duckdb"), "-c -cmd"),
    **dict.fromkeys(("snowsql", "impala-shell", "mssql-cli", "snow"), "-q -Q --query"),
    **dict.fromkeys(("trino", "presto", "beeline", "hive", "spark-sql", "litecli"), "-e --execute"),
    **dict.fromkeys(("ysqlsh", "vsql", "crash"), "-c --command"),
    **dict.fromkeys(_TAKING_OPERANDS, ""),
    "influx": "-execute",
    **dict.fromkeys(("mongo", "mongosh"), "--eval"),
    **dict.fromkeys(("clickhouse-client", "clickhouse", "sqlcmd", "osql"), "-q -Q --query"),
    **dict.fromkeys(("sqlplus", "sqlcl", "redis-cli", "valkey-cli", "keydb-cli", ANY_CLIENT), ""),
}
PROGRAMS = _STATEMENT_OPTIONS.keys()
CLIENTS = "|".join(PROGRAMS)
_FILE_OPTIONS = {
    **dict.fromkeys(("psql", "usql", "cqlsh", "cockroach", "mysqlsh", "mongosh"), "-f --file"),
    **dict.fromkeys(("sqlite3", "sqlite", "duckdb"), "-init"),
    **dict.fromkeys(("clickhouse-client", "clickhouse"), "--queries-file"),
    "sqlcmd": "-i",
}

_NO_CODE = r"`[^`]*+`?|--[^\n]*|/\*(?!!).*?(?:\*/|\Z)"
_NO_CODE_IN_MYSQL = rf"""(?s)'(?>[^'\\]|\\.)*+'?|"(?>[^"\\]|\\.)*+"?|\#[^\n]*|{_NO_CODE}"""
_NO_CODE_ELSEWHERE = rf"""(?s)\bE'(?>[^'\\]|\\.)*+'?|'[^']*+'?|"[^"]*+"?|{_NO_CODE}"""


def sql_of(command: Command) -> str:
    """From its options, its operands and its input, as far as they are known."""
    if command.program == ANY_CLIENT:
        return ";\n".join(command.args)
    options = _STATEMENT_OPTIONS.get(command.program, "-e -c --execute --command")
    given = split(spelled_in_full(command.args, options), f"{options} {VALUED.get(command.program, '')}")
    statements = given.values(options)
    if command.program in ("sqlite3", "sqlite", "duckdb"):
        statements += given.operands[1:]
    elif command.program in _TAKING_OPERANDS:
        statements += [word for word in given.operands if " " in word]
    return ";\n".join(filter(None, [*statements, command.stdin]))


def files_named(command: Command) -> list[str]:
    """Those whose statements its arguments tell it to run."""
    options = _FILE_OPTIONS.get(command.program, "")
    given = split(command.args, f"{options} {VALUED.get(command.program, '')}")
    scripts = [word.removeprefix("@") for word in given.operands if word[:1] == "@" or word.endswith(".js")]
    return given.values(options) + scripts


def bare_sql(command: Command) -> str:
    """Without strings, quoted names and comments. The pattern that all is `LIKE` stays, as `%`."""
    no_code = _NO_CODE_IN_MYSQL if command.program in _MYSQL else _NO_CODE_ELSEWHERE
    return re.sub(no_code, lambda found: " % " if found[0] == "'%'" else " ", sql_of(command))
