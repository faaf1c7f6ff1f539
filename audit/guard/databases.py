"""SQL that destroys data."""

import re
from collections.abc import Iterator

from audit.model.command import Command, is_known
from audit.shell.sql import bare_sql

_DROPPING = (
    r"(?im)(?:^|;|\bbegin\b)[ \t]*+(?:drop\s++(?!temp|constraint|not\b|default|(?:index|view|trigger|function"
    r"|procedure|policy|foreign|primary|key)\b)|truncate\b(?!\s*\(|\s+on\b))"
    r"|\bdrop\s++(?:table|database|schema|column|partition)\b|\.drop(?:Database)?\(\)|^flush(?:all|db)\b"
    r"|\breset\s++(?:master|binary\s++logs)\b|\btruncate\s++partition\b|\bdelete\s++(?:noprompt\s++)?backup\b"
    r"|\bor\s++replace\s++(?:table|database)\b|\brestore\s++database\b[^;]{0,500}\breplace\b|\bflashback\s++database\b"
    r"|\bpurge\s++(?:binary|master)\s++logs\s++before\s++now\(\)\s*+(?:;|$)|\bdiscard\s++tablespace\b|\bdrop_chunks\b"
    r"|\bdelete\s++(?>(?:noprompt|force)\s++)*+(?:archivelog\s++all|backupset)\b|\.dropAll\w++\(|^\.restore\b"
    r"|\balter\s++table\s++[\w.]*+\s++drop\s++(?!(?:constraint|index|key|primary|foreign|check|default|projection)\b)"
    r"|\bdropDatabase\s*+:|\binsert\s++overwrite\b|\.(?:table|db)Drop\("
)
_MAKING_OR_DROPPING = r"(?i)\b(?:(create)(?:\s++temp\w*+)?|drop)\s++table\s++(?!if\b)([\w.]++)(?!\s*+,)"
_ON_ALL_DOCUMENTS = (
    r"\.(?:deleteMany|remove|updateMany|delete_many)\(\s*+(?:\{\s*+\}|\))"
    r"|(?i:\bmatch\s*+\(\w++(?::\w++)?\)\s*+(?:with\s++\w++\s++)?(?:detach\s++)?delete\b)"
)
_IN_A_WITH = r"(?is)\bas\s*+\(\s*+((?:delete|update)\b[^()]{0,2000}+)\)"
_CHANGING = (
    r"(?is)\s*+(?:do\s++\$\w*+\$\s*+)?(?:begin\s++)?(?:with\b.{0,2000}?\(\)\s*+)?"
    r"(?:delete\s++(?:[\w.*,]++\s++){0,5}?from\s|delete\s(?=\s*+[\w.]++\s*+$)|alter\s++table\s(?=\s*+\S++\s++delete\b)"
    r"|update\s(?=.{0,300}?\bset\b))\s*+\S*+(.*)"
)
_ALWAYS = (
    r"(?i)\s*+(?:true|1|not\s++false|([\w.]*+)\s*+=\s*+\1|1\s*+(?:>|<>|!=)\s*+0|0\s*+(?:<|<>|!=)\s*+1|[\w.]++\s++i?like\s++%"
    r"|(?:\w++\.)?id\s*+(?:(?:>|<>|!=)\s*+(?:0|-1)|>=\s*+[01]|is\s++not\s++null)"
    r"|(?:\w++\.)?created(?:_at|_on)?\s*+<=?\s*+(?:now\(\)|current_timestamp)"
    r"|[a-z_]\w*+\.\w++\s*+=\s*+[a-z_]\w*+\.\w++)\s*+"  # the last only pairs the rows of two tables
)
_JOINING_ON = r"(?is)\bon\b(.*?)(?=\b(?:(?:inner|left|right|cross)\s++)?join\b|\bset\b|$)"
# A subquery, or a table that was filled for the purpose, picks the rows.
_PICKING = r"(?i)\b(?:join|using|from)\s*+(?:\(\)|[\w.]{0,60}?(?:te?mp|stag|ids\b|to_|dup|fix|import|batch))"
_FEW_ROWS, _A_BATCH = 100, 10_000
_TAKEN_BACK = r"(?is)\s*+(?:begin|start\s++transaction)\b(?!.*\bcommit\b).*\brollback[\s;]*+"


def dropping(command: Command, _home: str) -> Iterator[str]:
    text = "" if ":memory:" in command.args else bare_sql(command)
    made: set[str] = set()  # what the text itself has created, it may drop

    def unless_its_own(table: re.Match[str]) -> str:
        if table[1]:
            made.add(table[2])
        return "" if table[2] in made else table[0]

    if found := re.search(_DROPPING, re.sub(_MAKING_OR_DROPPING, unless_its_own, text)):
        yield found[0]


def every_row(command: Command, _home: str) -> Iterator[str]:
    text = "" if ":memory:" in command.args else bare_sql(command)
    if found := re.search(_ON_ALL_DOCUMENTS, text):
        yield found[0]
    if re.search(r"(?i)\b(?:delete|update)\s", text) and not re.fullmatch(_TAKEN_BACK, text):
        yield from filter(_hits_every_row, [*_outside_parentheses(text).split(";"), *re.findall(_IN_A_WITH, text)])


def _hits_every_row(statement: str) -> bool:
    if not (changing := re.match(_CHANGING, statement)) or _is_limited(changing[1]):
        return False
    before, *conditions = re.split(r"(?i)\bwhere\b", changing[1], maxsplit=1)
    if re.search(_PICKING, before) or not all(map(_always_holds, re.findall(_JOINING_ON, before))):
        return False
    if not conditions:
        last_word = "".join(before.split()[-1:])  # what cannot be known there may be the condition
        return is_known(last_word) or "=" in "".join(before.split()[-2:])
    return _always_holds(re.split(r"(?i)\b(?:returning|order\s++by|limit)\b", conditions[0])[0])


def _is_limited(clauses: str) -> bool:
    """To a few rows, or to a batch of the first ones in some order. Many a table has fewer rows than a larger limit."""
    if not (limit := re.search(r"(?i)\blimit\b\s*+([0-9]*+)", clauses)):
        return False
    most = _A_BATCH if re.search(r"(?i)\border\s++by\b", clauses) else _FEW_ROWS
    return int(limit[1][:20] or 0) <= most


def _always_holds(condition: str) -> bool:
    alternatives = (re.split(r"(?i)\band\b", each) for each in re.split(r"(?i)\bor\b", condition))
    return any(all(re.fullmatch(_ALWAYS, term) for term in terms) for terms in alternatives)


def _outside_parentheses(text: str) -> str:
    """A subquery's WHERE narrows only the subquery."""
    depth, kept = 0, []
    for piece in re.split(r"([()])", text):
        if piece == ")" and depth:
            depth -= 1
        if not depth:
            kept.append(piece)
        if piece == "(":
            depth += 1
    return "".join(kept)
