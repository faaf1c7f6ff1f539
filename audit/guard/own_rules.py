"""The user's `[[rule]]` tables, and a project's."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from audit.claude.edits import read_text
from audit.config.section import Section
from audit.guard import messages
from audit.guard.matching import encodable, matches_command, matches_input
from audit.guard.settings import UserRule
from audit.hook.context import Hook
from audit.redact.settings import linear_pattern
from audit.rules.model import Verdict
from audit.shell.model import Command
from audit.shell.reader import read_call
from storage.errors import Failure

PROJECT_FILE = ".claude/audit.toml"

_MAX_PROJECT_BYTES = 64_000


class _ProjectFile(Section, frozen=True):
    rule: tuple[UserRule, ...] = ()


def check_own_rules(hook: Hook) -> Iterator[Verdict]:
    return _verdicts(hook, hook.config.rule, "own-rules")


def check_project_rules(hook: Hook) -> Iterator[Verdict]:
    rules, problem = project_rules(hook.message.project)
    if problem:
        hook.tell(problem)
    return _verdicts(hook, rules, None)


def project_rules(project: str) -> tuple[tuple[UserRule, ...], str | None]:
    """The rules that count, and what is wrong with the file, if anything is."""
    path = f"{project}/{PROJECT_FILE}"
    if not os.path.isfile(path):
        return (), None
    if os.path.getsize(path) > _MAX_PROJECT_BYTES:
        return (), f"{path} is larger than {_MAX_PROJECT_BYTES // 1000} kB, so its rules are ignored; shorten it"
    return _parse(read_text(path) or "", path)


@lru_cache(maxsize=8)
def _parse(text: str, path: str) -> tuple[tuple[UserRule, ...], str | None]:
    from audit.config.document import Document

    try:
        document = Document(text.encode(), Path(path))
        tables = document.tables.pop("rule", [])
        ignored = [f"`{name}`" for name in document.tables]
        if isinstance(tables, list):
            rewrites = [table for table in tables if isinstance(table, dict) and table.get("action") == "rewrite"]
            ignored += ["a rewrite"] * bool(rewrites)
            tables = [table for table in tables if table not in rewrites]
        document.tables = {"rule": tables}
        rules = document.convert(_ProjectFile).rule
    except Failure as problem:
        return (), f"{problem} (the project's rules are ignored)"
    limit = f"{path} can only add rules that deny, ask or warn; ignored: {', '.join(ignored)}"
    return rules, limit if ignored else None


def _verdicts(hook: Hook, rules: Iterable[UserRule], group: str | None) -> Iterator[Verdict]:
    for rule in rules:
        if not matches_input(rule, hook.message):
            continue
        if not rule.is_about_commands:
            yield from _verdict(hook, rule, group, None)
            continue
        for command in hook.shared(read_call).commands:
            if matches_command(rule, command):
                yield from _verdict(hook, rule, group, command)


def _verdict(hook: Hook, rule: UserRule, group: str | None, command: Command | None) -> Iterator[Verdict]:
    subject = command or f"this {hook.message.tool} call"
    owner = "the user's" if group else "this project's"
    if rule.action != "rewrite":
        advice = {"deny": messages.hand_over(hook.config.handover), "ask": messages.IF_REFUSED}.get(rule.action, "")
        finding = messages.finding(rule.id, subject, f"falls under {owner} rules")
        lines = (finding, rule.message, advice if command or not rule.message else "")
        yield Verdict(rule.action, rule.id, "\n".join(filter(None, lines)), group, command=command)
    elif isinstance(old := hook.message.input.get(rule.field), str) and (new := _rewritten(rule, old)) != old:
        reason = f"{messages.finding(rule.id, subject, f'had its `{rule.field}` rewritten')}\n{rule.message}".rstrip()
        new_input = hook.message.input | {rule.field: new}
        yield Verdict("rewrite", rule.id, reason, group, new_input=new_input, command=command)


def _rewritten(rule: UserRule, text: str) -> str:
    text, pieces, position = encodable(text), [], 0
    # RE2's own `sub` replaces an empty match at the end twice.
    matches = {match.span(): match for match in linear_pattern(rule.pattern, "pattern").finditer(text)}
    for (start, end), match in matches.items():
        pieces += [text[position:start], _filled(rule.replacement or "", match)]
        position = end
    return "".join(pieces) + text[position:]


def _filled(template: str, match: re.Match[str]) -> str:
    return re.sub(r"\\(\d+|\\)", lambda part: "\\" if part[1] == "\\" else match[int(part[1])] or "", template)
