"""SQL that destroys data."""

import re
from collections.abc import Iterator

from audit.model.command import Command
from audit.shell.sql import bare_sql

_DROPPING = (
    r"(?im)(?:^|;|\bbegin\b)[ \t]*+(?:drop\s++(?!temp|constraint|not\b|default)|truncate\b(?!\s*\(|\s+on\b))"
    r"|\bdrop\s++(?:table|database|schema|column|partition)\b|\.drop(?:Database)?\(\)|^flush(?:all|db)\b"
)


def dropping(command: Command, _home: str) -> Iterator[str]:
    if ":memory:" not in command.args and (found := re.search(_DROPPING, bare_sql(command))):
        yield found[0]
