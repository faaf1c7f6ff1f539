"""The user's `[[rule]]` tables, and a project's."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from audit.config.guard import UserRule
from audit.config.loading import has_policy, load_policy
from audit.config.project_rules import project_rules
from audit.guard import messages
from audit.guard.matching import changes_path, matches_command, matches_input, matches_tool
from audit.model.command import Command
from audit.model.patterns import encodable, linear_pattern
from audit.model.verdict import Verdict
from audit.rules.context import Context
from storage.errors import Failure


def check_own_rules(context: Context) -> Iterator[Verdict]:
    return _verdicts(context, context.config.rule, "own-rules")


def check_project_rules(context: Context) -> Iterator[Verdict]:
    rules, problem = project_rules(context.call.project)
    if problem:
        context.tell(problem)
    return _verdicts(context, rules, None)


def _verdicts(context: Context, rules: Iterable[UserRule], group: str | None) -> Iterator[Verdict]:
    for rule in rules:
        for command in _subjects(context, rule):
            yield from _verdict(context, rule, group, command)


def _subjects(context: Context, rule: UserRule) -> Iterable[Command | None]:
    """The commands that fall under it. None stands for the call as a whole."""
    if not matches_tool(rule, context.call):
        return ()
    if rule.is_about_commands:
        return (command for command in context.reading.reached if matches_command(rule, command))
    if not rule.path or matches_input(rule, context.call):
        return (None,)
    return (command for command in context.reading.reached if changes_path(rule.path, command))


def _verdict(context: Context, rule: UserRule, group: str | None, command: Command | None) -> Iterator[Verdict]:
    subject = command or f"this {context.call.tool} call"
    if rule.action != "rewrite":
        advice = {"deny": messages.hand_over(context.config.handover), "ask": messages.IF_REFUSED}.get(rule.action, "")
        finding = messages.finding(rule.id, subject, f"falls under {_source(rule, group)}")
        lines = (finding, rule.message, advice if command or not rule.message else "")
        yield Verdict(rule.action, rule.id, "\n".join(filter(None, lines)), group, command=command)
    elif isinstance(old := context.call.input.get(rule.field), str) and (new := _rewritten(rule, old)) != old:
        reason = f"{messages.finding(rule.id, subject, f'had its `{rule.field}` rewritten')}\n{rule.message}".rstrip()
        new_input = context.call.input | {rule.field: new}
        yield Verdict("rewrite", rule.id, reason, group, new_input=new_input, command=command)
    elif old is None and any(_would_change(rule, guise.fields) for guise in context.call.guises):
        problem = (
            f"needs its `{rule.field}` rewritten ({rule.pattern} to {rule.replacement}), which this tool rules out"
        )
        lines = (messages.finding(rule.id, subject, problem), rule.message, "Make the call again with that change.")
        yield Verdict("deny", rule.id, "\n".join(filter(None, lines)), group)


def _source(rule: UserRule, group: str | None) -> str:
    if not group:
        return "this project's rules"
    with suppress(Failure):
        if has_policy() and rule in load_policy().rule:
            return "this machine's policy"
    return "the user's rules"


def _would_change(rule: UserRule, fields: dict[str, object]) -> bool:
    return isinstance(text := fields.get(rule.field), str) and _rewritten(rule, text) != text


def _rewritten(rule: UserRule, text: str) -> str:
    text, pieces, position = encodable(text), [], 0
    # RE2's own `sub` replaces an empty match at the end twice.
    matches = {match.span(): match for match in linear_pattern(rule.pattern).finditer(text)}
    for (start, end), match in matches.items():
        pieces += [text[position:start], _filled(rule.replacement or "", match)]
        position = end
    return "".join(pieces) + text[position:]


def _filled(template: str, match: re.Match[str]) -> str:
    def meaning(escape: re.Match[str]) -> str:
        if escape[1] == "\\":
            return "\\"
        return match[int(escape[1])] or ""

    return re.sub(r"\\(\d+|\\)", meaning, template)
