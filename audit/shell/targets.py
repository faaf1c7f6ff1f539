"""The targets of a command line: the hosts, guests and containers that it reaches."""

import re
from collections.abc import Iterator

from audit.model.command import Command, Reading
from audit.shell.hosts import host_name, hosts_of
from audit.shell.options import arguments_of, split
from audit.shell.wrappers import WRAPPERS

MAX_TARGETS = 256

_NAME = re.compile(r"[a-z0-9_:][a-z0-9_.:-]{0,252}")
_URL = re.compile(r"[a-z][a-z0-9+]*://([^/?#\s]+)", re.IGNORECASE)
_CONNINFO = re.compile(r"\bhost=([^\s/]+)")
_BARE_ADDRESS = re.compile(r"([\w.-]+(?::\d+)?)(?:/|$)")


def _each(table: dict[str, str]) -> dict[str, str]:
    return {program: value for programs, value in table.items() for program in programs.split()}


_HOST_OPTIONS = _each(
    {
        "mysql mariadb mysqladmin mariadb-admin mysqldump mariadb-dump mysqlcheck mysqlimport": "-h --host",
        "psql pg_dump pg_dumpall pg_restore pg_isready pg_basebackup createdb dropdb": "-h --host",
        "redis-cli valkey-cli mongosh mongo mongodump mongorestore clickhouse-client": "-h --host",
        "docker systemctl ipmitool": "-H --host",
    }
)
# The options whose value could be taken for an address.
_WEB_CLIENTS = _each(
    {
        "curl": "-o -H -d -X -u -A -T -F -w -m -b -c -e -x -D -E -K -r --output --header --data --data-raw "
        "--data-binary --data-urlencode --json --form --request --user --user-agent --referer --max-time "
        "--connect-timeout --retry --retry-delay --cacert --cert --key --resolve --write-out --upload-file",
        "wget": "-O -o -P -i -t -T -U --output-document --header --post-data --timeout --tries --user --password",
    }
)
_FIRST_OPERAND = _each({"ping ping6 traceroute mtr": "-c -i -I -s -t -w -W", "nc ncat netcat telnet": "-p -s -w -q"})
_URL_CLIENTS = frozenset({*_HOST_OPTIONS, "git", "http", "https", "xh", "lftp", "ftp"}) - {"docker"}
_GUEST_MANAGERS = frozenset({"pct", "qm", "vzdump"})
_COPIERS = ("ssh", "ssh-copy-id", "scp", "sftp", "rsync", "invoke-command", "icm")
_ENTERING = (name.split()[0] for name, wrapper in WRAPPERS.items() if wrapper.reaches in ("host", "guest"))

PROGRAMS = frozenset(
    {*_HOST_OPTIONS, *_WEB_CLIENTS, *_FIRST_OPERAND, *_URL_CLIENTS, *_GUEST_MANAGERS, *_COPIERS, *_ENTERING}
)
_WORD = re.compile(r"\w[\w-]*")
_NEED_AN_ADDRESS = frozenset({"git", "http", "https"})


def may_have_targets(line: str) -> bool:
    """By its own words, and far quicker than reading it."""
    named = PROGRAMS.intersection(_WORD.findall(line.lower()))
    return bool(named - _NEED_AN_ADDRESS or (named and "://" in line))


def targets_of(reading: Reading) -> list[str]:
    """In lower case, without user and port. A name that is known only at run time is left out."""
    names = (name.lower() for command in reading.reached for name in _named_by(command))
    return list(filter(_NAME.fullmatch, dict.fromkeys(names)))[:MAX_TARGETS]


def _named_by(command: Command) -> Iterator[str]:
    yield from hosts_of(command)
    yield from (layer.rpartition(" ")[2] for layer in command.place.machine if " " in layer)
    if (program := command.program) not in PROGRAMS:
        return
    if options := _HOST_OPTIONS.get(program):
        yield from map(_host_in, split(command.args, options).values(options))
    if program in _URL_CLIENTS:
        for word in command.args:
            yield from (host_name(found[1]) for found in (_URL.match(word), _CONNINFO.match(word)) if found)
    if program in _WEB_CLIENTS:
        given = split(command.args, _WEB_CLIENTS[program])
        yield from _web_hosts(given.operands + given.values("--url"))
    if program in _FIRST_OPERAND:
        yield from (word for word in split(command.args, _FIRST_OPERAND[program]).operands[:1] if not word.isdigit())
    if program in _GUEST_MANAGERS:
        yield from [word for word in arguments_of(command).operands if word.isdigit()][:1]


def _host_in(address: str) -> str:
    url = _URL.match(address)
    return host_name(url[1] if url else address)


def _web_hosts(operands: list[str]) -> list[str]:
    """Without any URL, the scheme was left out."""
    found = list(filter(None, map(_URL.match, operands))) or list(filter(None, map(_BARE_ADDRESS.match, operands[-1:])))
    return [host_name(each[1]) for each in found]
