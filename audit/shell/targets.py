"""The targets of a command line: the hosts, guests and containers that it reaches."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from audit.model.command import Command, Reading
from audit.shell.hosts import CONNECTING, host_name, hosts_of
from audit.shell.options import arguments_of, split
from audit.shell.valued_options import spelled_out
from audit.shell.wrappers import WRAPPERS

MAX_TARGETS = 256

_NAME = r"[a-z0-9_:][a-z0-9_.:-]{0,252}"
_URL = r"(?i)[a-z][a-z0-9+]*://([^/?#\s]+)"
_CONNINFO = r"\bhost=([^\s/]+)"
_BARE_ADDRESS = r"([\w.-]+(?::\d+)?)(?:/|$)"


_HOST_OPTIONS = spelled_out(
    {
        "mysql|mariadb|mysqladmin|mariadb-admin|mysqldump|mariadb-dump|mysqlcheck|mysqlimport": "-h --host",
        "psql|pg_dump|pg_dumpall|pg_restore|pg_isready|pg_basebackup|createdb|dropdb": "-h --host",
        "redis-cli|valkey-cli|mongosh|mongo|mongodump|mongorestore|clickhouse-client": "-h --host",
        "docker|systemctl|ipmitool": "-H --host",
    }
)
_FIRST_OPERAND = spelled_out(
    {"ping|ping6|traceroute|mtr": "-c -i -I -s -t -w -W", "nc|ncat|netcat|telnet": "-p -s -w -q"}
)
_WEB_CLIENTS = ("curl", "wget")
_URL_CLIENTS = frozenset({*_HOST_OPTIONS, "git", "http", "https", "xh", "lftp", "ftp"}) - {"docker"}
_GUEST_MANAGERS = frozenset({"pct", "qm", "vzdump"})
_COPIERS = ("ssh", "ssh-copy-id", "scp", "sftp", "rsync", "invoke-command", "icm")
_ENTERING = (name.split()[0] for name, wrapper in WRAPPERS.items() if wrapper.reaches in ("host", "guest"))

PROGRAMS = frozenset(
    {*_HOST_OPTIONS, *_WEB_CLIENTS, *_FIRST_OPERAND, *_URL_CLIENTS, *_GUEST_MANAGERS, *_COPIERS, *_ENTERING}
)
_REACHING = PROGRAMS.union(CONNECTING)
_WORD = r"\w[\w-]*"
_NEED_AN_ADDRESS = frozenset({"git", "http", "https"})


def may_have_targets(line: str) -> bool:
    """By its own words, and far quicker than reading it."""
    named = PROGRAMS.intersection(re.findall(_WORD, line.lower()))
    return bool(named - _NEED_AN_ADDRESS or (named and "://" in line))


def targets_of(reading: Reading, is_public: Callable[[str], bool] = bool) -> list[str]:
    """In lower case, without user and port. A name that is known only at run time is left out."""
    reaching = (command for command in reading.reached if command.program in _REACHING or command.place.way)
    named = dict.fromkeys(name for command in reaching for name in _named_by(command))
    names = (name.lower() for name in named if re.fullmatch(_NAME, name.lower()) and is_public(name))
    return list(dict.fromkeys(names))[:MAX_TARGETS]


def _named_by(command: Command) -> Iterator[str]:
    yield from hosts_of(command)
    yield from (layer.rpartition(" ")[2] for layer in command.place.machine if " " in layer)
    yield from hosts_addressed(command)
    if command.program in _GUEST_MANAGERS:
        yield from [word for word in arguments_of(command).operands if word.isdigit()][:1]


def hosts_addressed(command: Command) -> Iterator[str]:
    """By a client's options and URLs, as in `systemctl -H web1`."""
    if (program := command.program) not in PROGRAMS:
        return
    if options := _HOST_OPTIONS.get(program):
        yield from map(_host_in, _values_of(command.args, *options.split()))
    if program in _URL_CLIENTS:
        for word in (word for word in command.args if "://" in word or "host=" in word):
            yield from (host_name(found[1]) for found in (re.match(_URL, word), re.match(_CONNINFO, word)) if found)
    if program in _WEB_CLIENTS:
        given = arguments_of(command)
        yield from _web_hosts(given.operands + given.values("--url"))
    if program in _FIRST_OPERAND:
        yield from (word for word in split(command.args, _FIRST_OPERAND[program]).operands[:1] if not word.isdigit())


def _values_of(args: Sequence[str], short: str, long: str) -> Iterator[str]:
    """Only an option that begins its word counts: the `h` in `-pch4nge` is part of a password."""
    for word, following in pairwise([*args, ""]):
        if word in (short, long):
            yield following
        elif word.startswith((short, f"{long}=")):
            yield word.removeprefix(short).removeprefix(f"{long}=")


def _host_in(address: str) -> str:
    url = re.match(_URL, address)
    return host_name(url[1] if url else address)


def _web_hosts(operands: list[str]) -> list[str]:
    """Only a lone operand may leave the scheme out. Any other could be the value of an option that is not known."""
    found = [re.match(_URL, word) or (len(operands) == 1 and re.match(_BARE_ADDRESS, word)) for word in operands]
    return [host_name(each[1]) for each in found if each]
