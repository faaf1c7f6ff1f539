"""`direct-db`: the database is reached through the MCP tools, not through its client."""

import re
from collections.abc import Iterator

from audit.config.workflow import DirectDbSettings
from audit.guard.matching import fits
from audit.guard.messages import finding
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.shell.options import only_informs
from audit.shell.sql import sql_of
from audit.workflow.groups import DIRECT_DB

_STRING_OR_COMMENT = r"""(?s)'(?>[^'\\]|\\.)*+'?|/\*.*?(?:\*/|\Z)|--\s[^\n]*"""
_NAME = r"""[\w$`".]+"""
_KEYWORD = (
    r"""\b(?: from | join | into | update | truncate | describe | table ) | (?:\A|;) \s*+ (?:desc|insert|replace)"""
)
_MODIFIERS = r"(?> \s++ (?: into | table | ignore | low_priority | delayed | if | not | exists ) \b )*+"
_TABLE_LIST = rf"(?ix) (?:{_KEYWORD}) \b {_MODIFIERS} \s*+ ({_NAME} (?: (?:\s++\w++){{0,2}} \s*+,\s*+ {_NAME} )*)"


def check(context: Context) -> Iterator[Verdict]:
    if not context.call.command:
        return
    settings = context.config.direct_db
    for command in context.reading.commands:
        if fits(settings.clients, [command.program], any_case=True) and not only_informs(command):
            problem = finding(DIRECT_DB.name, command, "reaches the database directly")
            reason = f"{problem}\n{_advice(sql_of(command), settings)}"
            yield Verdict("deny", DIRECT_DB.name, reason, DIRECT_DB.name, command=command)


def tables_in(sql: str) -> list[str]:
    lists = re.findall(_TABLE_LIST, re.sub(_STRING_OR_COMMENT, " ", sql))
    names = (entry.split()[0] for listed in lists for entry in listed.split(","))
    return [name.rpartition(".")[2].strip('`"').lower() for name in names]


def _advice(sql: str, settings: DirectDbSettings) -> str:
    if fits(settings.task_tables, tables_in(sql), any_case=True):
        return f"Tasks go through their own MCP tools: use {', '.join(settings.task_tools)} or one of their siblings."
    return f"Use the MCP tool {settings.tool} instead; if it cannot do this, tell the user."
