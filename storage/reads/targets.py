"""Calls by the hosts and guests that they reach. `calls.targets` holds their names with a blank between them."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from storage.filters import ANY_ROW, NO_ROW, Condition, among
from storage.format1 import SHELL_TOOLS
from storage.reader import Reader, Row, Source

_UNRECORDED = "targets IS NULL AND kind = 'run'"
UNRECORDED_ON_SERVER = f"targets IS NULL AND tool_name IN {SHELL_TOOLS}"


class OlderCommands(NamedTuple):
    """Those whose targets are not recorded."""

    sums: list[Row]  # by `targets`, as far as somebody has read them
    unread: list[Condition]


def matches(names: Iterable[str], pattern: str) -> bool:
    """`pattern` is a glob. A short name also stands for the full one."""
    pattern = pattern.lower()
    return any(fnmatchcase(name, pattern) or name.startswith(f"{pattern}.") for name in names)


def may_name(pattern: str) -> Condition:
    """For the journal: the request has the glob's letters, or signs with which a shell puts a name together."""
    letters = max(re.split(r"\[.*\]|[*?]", pattern), key=len)
    sql = "request GLOB :joining OR request GLOB '*{*{*{*' OR request LIKE :letters"  # its JSON has two braces
    return sql, {"joining": "*[$`|<(\\']*", "letters": f"%{letters[:200]}%"}


def reaching(source: Source, pattern: str) -> Condition:
    table = "tool_sums" if isinstance(source, Reader) else "calls"
    recorded = (row["targets"] for row in source.rows(f"SELECT DISTINCT targets FROM {table} WHERE targets != ''"))
    if not (wanted := [targets for targets in recorded if matches(targets.split(), pattern)]):
        return NO_ROW
    sql, parameters = among("targets", wanted)
    return f"id IN (SELECT id FROM calls WHERE targets != '' AND {sql})", parameters


def unrecorded(source: Source, within: Condition = ANY_ROW) -> Condition | None:
    """The commands that lack the fact, if there are any."""
    lacking = _UNRECORDED if isinstance(source, Reader) else f"{UNRECORDED_ON_SERVER} AND ({within[0]})"
    ids = f"SELECT id FROM calls WHERE {lacking}"
    return (f"id IN ({ids})", {}) if list(source.rows(f"{ids} LIMIT 1")) else None
