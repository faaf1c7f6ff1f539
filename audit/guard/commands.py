"""The check that holds each command of a call against the built-in tables."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from audit.config.guard import BackupWindow, as_tuple
from audit.guard import messages
from audit.guard.groups import UNREADABLE
from audit.guard.matching import fits
from audit.model.command import Command, Gap
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.shell.read_only import only_reads

if TYPE_CHECKING:
    from audit.guard.tables import Offence

# The programs, and the words of `git` and `find`, that rules are about although they change no file themselves.
_HARMFUL_WITHOUT_WRITING = frozenset("curl kill push reflog branch -exec -execdir -ok -okdir".split())


def check_commands(context: Context) -> Iterator[Verdict]:
    """Most lines only read, and a hook without a worker then spares itself the tables."""
    reading = context.reading
    if suspects := list(filter(_may_do_harm, reading.reached)):
        from audit.guard.tables import offences

        home = context.env.get("HOME", "").rstrip("/") or "/"
        wrappers = reading.wrapper_ids()
        for command in suspects:
            for offence in offences(command, home, is_wrapper=id(command) in wrappers):
                if context.policy.is_on(offence.group, offence.rule.id):
                    yield from _verdict(context, offence)
    for gap in reading.gaps:
        yield from _unreadable(context, gap)


def _may_do_harm(command: Command) -> bool:
    if command.redirects and any(each.writes and each.target != "/dev/null" for each in command.redirects):
        return True
    return not _HARMFUL_WITHOUT_WRITING.isdisjoint((command.program, *command.args)) or not only_reads(command)


def _verdict(context: Context, offence: "Offence") -> Iterator[Verdict]:
    from audit.guard.backup_window import end_of_window

    rule, decision = offence.rule, offence.decision
    advice = messages.hand_over(context.config.handover) if decision == "deny" else messages.IF_REFUSED
    if offence.group == "backup-window":
        end = end_of_window(context.config.backup_window or [BackupWindow()], context.time_us / 1e6)
        if end is None:
            return
        advice = f"The backup window is open until {end}; after that the command passes. If it cannot wait:\n{advice}"
    elif rule.advice:
        advice = f"{rule.advice} {advice}"
    reason = f"{messages.finding(rule.id, offence.command, rule.does)}\n{advice}"
    yield Verdict(decision, rule.id, reason, offence.group, command=offence.command)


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
    from audit.guard.disks import is_disk
    from audit.guard.tables import rules_about

    own = tuple(name for rule in context.config.rule for name in as_tuple(rule.program))
    for word in dict.fromkeys(re.findall(r"[\w./-]+", re.sub(r"""['"]|\\\n?""", "", text))):
        is_guarded = any(context.policy.is_on(*rule) for rule in rules_about(word))
        if is_guarded or is_disk(word) or fits(own, [word.rpartition("/")[2].lower()]):
            return str(word[:80])
    return None
