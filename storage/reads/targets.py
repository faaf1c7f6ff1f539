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
    test = "text GLOB :joining OR text GLOB '*{*{*{*' OR text LIKE :letters"  # its JSON has two braces
    sql = f"(SELECT {test} FROM (SELECT request AS text LIMIT 1))"  # each mention of `request` would look it up
    return sql, {"joining": "*[$`|<(\\']*", "letters": f"%{letters[:200]}%"}


def reaching(source: Source, pattern: str) -> Condition:
    is_journal = isinstance(source, Reader)
    sql = each_value("targets") if is_journal else "SELECT DISTINCT targets AS value FROM calls WHERE targets != ''"
    if not (wanted := [row["value"] for row in source.rows(sql) if matches(row["value"].split(), pattern)]):
        return NO_ROW
    return _rows_with(source, both(("targets != ''", {}), among("targets", wanted)))


def unrecorded(source: Source, within: Condition = ANY_ROW) -> Condition | None:
    """The commands that lack the fact, if there are any."""
    lacking = _UNRECORDED if isinstance(source, Reader) else f"{UNRECORDED_ON_SERVER} AND ({within[0]})"
    are_any = list(source.rows(f"SELECT id FROM calls WHERE {lacking} LIMIT 1"))
    return _rows_with(source, (lacking, {})) if are_any else None


def _rows_with(source: Source, where: Condition) -> Condition:
    """`protokoll` does not show the targets."""
    if isinstance(source, Reader):
        return of_indexed(source, where)
    return f"id IN (SELECT id FROM calls WHERE {where[0]})", where[1]
