"""`direct-db`: the database is reached through the MCP tools, not through its client."""

import re
from collections.abc import Iterator

from audit.guard.databases import sql_of
from audit.guard.matching import fits, only_informs
from audit.guard.messages import finding
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.shell.reader import read_call
from audit.workflow.catalog import DIRECT_DB
from audit.workflow.settings import DirectDbSettings

_STRING_OR_COMMENT = r"""(?s)'(?:[^'\\]|\\.)*+'?|/\*.*?(?:\*/|\Z)|--\s[^\n]*"""
_NAME = r"""[\w$`".]+"""
_KEYWORD = (
    r"""\b(?: from | join | into | update | truncate | describe | table ) | (?:\A|;) \s*+ (?:desc|insert|replace)"""
)
_MODIFIERS = r"(?: \s++ (?: into | table | ignore | low_priority | delayed | if | not | exists ) \b )*+"
_TABLE_LIST = rf"(?ix) (?:{_KEYWORD}) \b {_MODIFIERS} \s*+ ({_NAME} (?: (?:\s++\w++){{0,2}} \s*+,\s*+ {_NAME} )*)"


def check(hook: Hook) -> Iterator[Verdict]:
    if not hook.message.command:
        return
    settings = hook.config.direct_db
    for command in hook.shared(read_call).commands:
        if fits(settings.clients, [command.program], any_case=True) and not only_informs(command):
            problem = finding(DIRECT_DB, command, "reaches the database directly")
            reason = f"{problem}\n{_advice(sql_of(command), settings)}"
            yield Verdict("deny", DIRECT_DB, reason, DIRECT_DB, command=command)


def tables_in(sql: str) -> list[str]:
    lists = re.findall(_TABLE_LIST, re.sub(_STRING_OR_COMMENT, " ", sql))
    names = (entry.split()[0] for listed in lists for entry in listed.split(","))
    return [name.rpartition(".")[2].strip('`"').lower() for name in names]


def _advice(sql: str, settings: DirectDbSettings) -> str:
    if fits(settings.task_tables, tables_in(sql), any_case=True):
        return f"Tasks go through their own MCP tools: use {', '.join(settings.task_tools)} or one of their siblings."
    return f"Use the MCP tool {settings.tool} instead; if it cannot do this, tell the user."
