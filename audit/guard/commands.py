"""The check that holds each command of a call against the built-in tables."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import NamedTuple

from audit.config.guard import BackupWindow, CallPattern, each
from audit.guard import (
    backup_window,
    data_loss,
    destructive,
    disks,
    elsewhere,
    messages,
    plain_words,
    running_system,
    self_protection,
)
from audit.guard.matching import fits
from audit.guard.rule import Rule, narrowed
from audit.model.command import Command, Gap, Redirect
from audit.model.verdict import Decision, Verdict
from audit.rules.context import Context


class Table(NamedTuple):
    decision: Decision
    rules: tuple[Rule, ...]


TABLES = {
    "destructive": Table("deny", destructive.RULES),
    "data-loss": Table("ask", data_loss.RULES),
    "backup-window": Table("deny", backup_window.RULES),
    "self-protection": Table("deny", self_protection.RULES),
}
UNREADABLE = "unreadable"

_PRINTING_NOTHING = ((), ("echo",), ("echo", ""), ("echo", "-n"), ("cat", "/dev/null"))
_TOO_COMMON = (
    f"{data_loss.LAUNCHERS}|cp|curl|wget|sort|npm|gh|rsync|format|console|del|ri|rd|init|uv|pip*|claude|mc|mix"
    "|sql|http|https|java|mv|migrate|chmod|apt|truncate|op|pass|bq|fly|kind|tar|ip|service"
)


class _Entry(NamedTuple):
    group: str
    rule: Rule
    pattern: CallPattern


def check_commands(context: Context) -> Iterator[Verdict]:
    reading, policy = context.reading, context.policy
    home = context.env.get("HOME", "").rstrip("/") or "/"
    wrappers = reading.wrapper_ids()
    for command in reading.reached:
        is_judged = id(command) in wrappers
        for group, rule, pattern in _rules_for(command.program):
            for offence in rule.offences(pattern, command, home):
                is_judged = True  # also where that rule is off or lifted
                if policy.is_on(group, rule.id):
                    yield from _verdict(context, group, rule, offence)
        if not is_judged and plain_words.says_delete(command):
            yield from _verdict(context, "data-loss", plain_words.RULE, command)
        for redirect in command.redirects:
            if redirect.writes and redirect.target != "/dev/null" and (found := _rule_against(command, redirect)):
                yield from _verdict(context, *found, narrowed(command, redirect))
    for gap in reading.gaps:
        yield from _unreadable(context, gap)


def _rule_against(command: Command, redirect: Redirect) -> tuple[str, Rule] | None:
    """With its group."""
    target = command.path(redirect.target)
    if disks.is_disk(target) or disks.may_be_disk(target):
        return "destructive", destructive.DISK_WRITE if disks.is_disk(target) else destructive.UNKNOWN_DEVICE
    if redirect.operator.endswith(">>"):
        return None
    prints_nothing = command.program in (":", "true") or command.words in _PRINTING_NOTHING
    if elsewhere.is_overwritten_for_good(command, target, is_emptied=prints_nothing):
        return "data-loss", elsewhere.OVERWRITE
    return ("data-loss", running_system.SYSTEM_FILES) if running_system.is_needed(target) else None


@lru_cache(maxsize=512)
def _rules_for(program: str) -> list[_Entry]:
    return [entry for name, entry in _by_initials().get(program[:2], ()) if fnmatchcase(program, name)]


@cache
def _by_initials() -> dict[str, list[tuple[str, _Entry]]]:
    """No program's glob starts with a wildcard, so a hook without a worker compiles only a few of them."""
    index: dict[str, list[tuple[str, _Entry]]] = {}
    for group, (_, rules) in TABLES.items():
        for entry in [_Entry(group, rule, pattern) for rule in rules for pattern in rule.patterns]:
            for name in str(entry.pattern.program).split("|"):
                index.setdefault(name[:2], []).append((name, entry))
    return index


def _verdict(context: Context, group: str, rule: Rule, command: Command) -> Iterator[Verdict]:
    decision = rule.decision or TABLES[group].decision
    advice = messages.hand_over(context.config.handover) if decision == "deny" else messages.IF_REFUSED
    if group == "backup-window":
        end = backup_window.end_of_window(context.config.backup_window or [BackupWindow()], context.time_us / 1e6)
        if end is None:
            return
        advice = f"The backup window is open until {end}; after that the command passes. If it cannot wait:\n{advice}"
    elif rule.id == "remove-if-empty":
        advice = f'Write the path out, or write "${{name:?}}", which stops the shell where the value is empty. {advice}'
    yield Verdict(
        decision, rule.id, f"{messages.finding(rule.id, command, rule.does)}\n{advice}", group, command=command
    )


def _unreadable(context: Context, gap: Gap) -> Iterator[Verdict]:
    if gap.cause == "limit":
        does, advice = f"{gap.problem}, so it was not checked", "Split it into smaller, plainer commands."
    elif program := _guarded_name(context, gap.text):
        does, advice = f"cannot be parsed ({gap.problem}), and names `{program}`", "Correct its syntax."
    else:
        return
    reason = f"{messages.finding(UNREADABLE, 'the command', does, gap.place)}\n{advice}"
    yield Verdict("ask", UNREADABLE, reason, "destructive", command=Command("", (), context.call.cwd, gap.place))


def _guarded_name(context: Context, text: str) -> str | None:
    own = tuple(name for rule in context.config.rule for name in each(rule.program))
    for word in dict.fromkeys(re.findall(r"[\w./-]+", re.sub(r"""['"]|\\\n?""", "", text))):
        name = word.rpartition("/")[2].lower()
        is_guarded = any(context.policy.is_on(group, rule.id) for group, rule, _ in _rules_for(name))
        if disks.is_disk(word) or fits(own, [name]) or (is_guarded and not fits(_TOO_COMMON, [name])):
            return str(word[:80])
    return None
