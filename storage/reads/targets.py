"""Calls by the hosts and guests that they reach. `calls.targets` holds their names with a blank between them."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from storage.filters import ANY_ROW, NO_ROW, Condition, among, both
from storage.format1 import SHELL_TOOLS
from storage.reader import Reader, Row, Source
from storage.reads.shortcuts import each_value, of_indexed

_UNRECORDED = "targets IS NULL AND kind = 'run'"
UNRECORDED_ON_SERVER = f"targets IS NULL AND tool_name IN {SHELL_TOOLS}"
_JOINING_SIGNS = {f"sign{at}": sign for at, sign in enumerate("$`|<(\\'")}


class OlderCommands(NamedTuple):
    """Those whose targets are not recorded."""

    sums: list[Row]  # by `targets`, as far as somebody has read them
    unread: list[Condition]


def matches(names: Iterable[str], pattern: str) -> bool:
    """`pattern` is a glob. A short name also stands for the full one."""
    pattern = pattern.lower()
    return any(fnmatchcase(name, pattern) or name.startswith(f"{pattern}.") for name in names)


def may_name(source: Source, pattern: str) -> Condition:
    """The request has the glob's letters, or signs with which a shell puts a name together."""
    outside_brackets = re.sub(r"\[.*\]", "?", pattern.lower())
    letters = max(re.split(r"[^a-z0-9._-]", outside_brackets), key=len)
    values = {"letters": f"%{letters[:200]}%", "braces": "%{%{%{%", **_JOINING_SIGNS}  # its JSON has two braces
    has_sign = " OR ".join(f"INSTR(request, :{name})" for name in _JOINING_SIGNS)
    test = f"{has_sign} OR request LIKE :braces OR LOWER(request) LIKE :letters"
    if isinstance(source, Reader):  # there, each mention of the column would look the text up
        return f"(SELECT {test} FROM (SELECT request AS request LIMIT 1))", values
    return test, values


def recorded(source: Source) -> list[str]:
    """Each value of `calls.targets`, once."""
    is_journal = isinstance(source, Reader)
    sql = each_value("targets") if is_journal else "SELECT DISTINCT targets AS value FROM calls WHERE targets != ''"
    return [row["value"] for row in source.rows(sql)]


def matching(values: Iterable[str], pattern: str) -> Condition | None:
    wanted = [value for value in values if matches(value.split(), pattern)]
    return both(("targets != ''", {}), among("targets", wanted)) if wanted else None


def reaching(source: Source, pattern: str, values: Iterable[str]) -> Condition:
    where = matching(values, pattern)
    return _rows_with(source, where) if where else NO_ROW


def unrecorded(source: Source, within: Condition = ANY_ROW) -> Condition | None:
    """The commands that lack the fact, if there are any."""
    lacking = (_UNRECORDED, {}) if isinstance(source, Reader) else both(within, (UNRECORDED_ON_SERVER, {}))
    are_any = list(source.rows(f"SELECT id FROM calls WHERE {lacking[0]} LIMIT 1", lacking[1]))
    return _rows_with(source, lacking) if are_any else None


def _rows_with(source: Source, where: Condition) -> Condition:
    """`protokoll` does not show the targets."""
    if isinstance(source, Reader):
        return of_indexed(source, where)
    return f"id IN (SELECT id FROM calls WHERE {where[0]})", where[1]
