"""The built-in rules about commands, and which of them a command offends. Loaded when the first command may."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain

from msgspec import Struct

from audit.config.guard import CallPattern
from audit.guard import (
    backup_window,
    data_loss,
    destructive,
    disks,
    plain_words,
    running_system,
    self_protection,
    unsaved_data,
)
from audit.guard.matching import fits, matcher, needed_words
from audit.guard.path_kinds import is_needed
from audit.guard.rule import Rule, narrowed
from audit.model.command import Command, Redirect
from audit.model.verdict import Decision

TABLES: dict[str, tuple[Decision, tuple[Rule, ...]]] = {
    "destructive": ("deny", destructive.RULES),
    "data-loss": ("ask", data_loss.RULES),
    "backup-window": ("deny", backup_window.RULES),
    "self-protection": ("deny", self_protection.RULES),
}

_PRINTING_NOTHING = ((), ("echo",), ("echo", ""), ("echo", "-n"), ("cat", "/dev/null"))
_TOO_COMMON = (
    f"{data_loss.LAUNCHERS}|cp|curl|wget|sort|npm|gh|rsync|format|console|del|ri|rd|init|uv|pip*|claude|mc|mix"
    "|sql|http|https|java|mv|migrate|chmod|apt|truncate|op|pass|bq|fly|kind|tar|ip|service"
)


class Offence(Struct):
    group: str
    rule: Rule
    command: Command  # narrowed to what offends

    @property
    def decision(self) -> Decision:
        return self.rule.decision or TABLES[self.group][0]


def offences(command: Command, home: str, *, is_wrapper: bool) -> list[Offence]:
    """Whether or not their rules are on."""
    found = [
        Offence(group, rule, offender)
        for group, rule, pattern in _rules_in_question(command)
        for offender in rule.offences(pattern, command, home)
    ]
    if not found and not is_wrapper and plain_words.says_delete(command):
        found.append(Offence("data-loss", plain_words.RULE, command))
    return [*found, *_by_redirects(command)] if command.redirects else found


def _by_redirects(command: Command) -> Iterator[Offence]:
    for redirect in command.redirects:
        if redirect.writes and (against := _rule_against(command, redirect)):
            yield Offence(*against, narrowed(command, redirect))


def rules_about(word: str) -> Iterator[tuple[str, str]]:
    """The groups and ids of the rules that a word, out of any context, is a sign of."""
    name = word.rpartition("/")[2].lower()
    if not fits(_TOO_COMMON, [name]):
        yield from ((group, rule.id) for group, rule, _ in _rules_for(name))


def _rule_against(command: Command, redirect: Redirect) -> tuple[str, Rule] | None:
    """With its group."""
    target = command.path(redirect.target)
    if disks.is_disk(target):
        return "destructive", destructive.DISK_WRITE
    if disks.may_be_disk(target):
        return "destructive", destructive.UNKNOWN_DEVICE
    if redirect.operator.endswith(">>") or target == "/dev/null":
        return None
    prints_nothing = command.program in (":", "true") or command.words in _PRINTING_NOTHING
    if unsaved_data.is_overwritten_for_good(command, target, is_emptied=prints_nothing):
        return "data-loss", unsaved_data.OVERWRITE
    return ("data-loss", running_system.SYSTEM_FILES) if is_needed(target) else None


def _rules_in_question(command: Command) -> list[tuple[str, Rule, CallPattern]]:
    """Most rules of a program need a certain word, and one look tells that none of those is there."""
    has_a_word, needing_none = _by_needed_words(command.program)
    return _rules_for(command.program) if any(map(has_a_word, command.args)) else needing_none


@lru_cache(maxsize=512)
def _by_needed_words(program: str) -> tuple[Callable[[str], object], list[tuple[str, Rule, CallPattern]]]:
    rules = _rules_for(program)
    needs = [needed_words(pattern.subcommand, pattern.args) for _, _, pattern in rules]
    needing_none = [rule for rule, globs in zip(rules, needs, strict=True) if not globs]
    return matcher(tuple(chain.from_iterable(needs))), needing_none


@lru_cache(maxsize=512)
def _rules_for(program: str) -> list[tuple[str, Rule, CallPattern]]:
    """No program's glob starts with a wildcard, so its first letters rule out most rows unread."""
    initials = program[:2]
    return [
        (group, rule, CallPattern(program=names, subcommand=subcommand, args=args, unless=unless))
        for group, (_, rules) in TABLES.items()
        for rule in rules
        for names, subcommand, args, unless in rule.rows
        if initials in names and _is_among(program, names)
    ]


def _is_among(program: str, names: str) -> bool:
    return any(fits(name, [program]) for name in names.split("|") if name[:2] == program[:2])
