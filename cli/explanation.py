"""A verdict for people: the commands layer by layer, then what each rule says."""

from collections.abc import Iterator
from itertools import islice

from audit.app.trial import Tried
from audit.files.excerpts import shared_start
from audit.model.command import Command
from audit.model.verdict import Verdict
from cli.table import styled
from cli.text import printable

STYLES = {"pass": "green", "rewrite": "cyan", "warn": "yellow", "ask": "yellow", "deny": "red"}

_MAX_LINES = 60


def explain(outcome: Tried) -> Iterator[str]:
    lines = list(_layers(outcome))
    lines += [styled(f"(not read: {gap.problem})", "yellow") for gap in outcome.context.reading.gaps[:5]]
    yield from lines
    if lines:
        yield ""
    if outcome.decision == "pass":
        remark = "Rules only observe, so the call would run." if outcome.verdicts else "No rule objects."
        yield f"{_badge('pass')} {remark}"
    for verdict in outcome.verdicts:
        first, *rest = printable(verdict.reason, keep_lines=True).split("\n")
        named = first if verdict.rule in verdict.reason else f"Rule {verdict.rule}: {first}"
        yield f"{_badge(verdict.decision)} {named}"
        yield from (f"{'':8}{line}" for line in rest)
        for name, value in (verdict.new_input or {}).items():
            yield printable(f"{'':8}{name} = {value}")


def _badge(decision: str) -> str:
    return styled(f"{decision.upper():7}", f"bold {STYLES[decision]}")


def _layers(outcome: Tried) -> Iterator[str]:
    """A wrapper is shown as the layer that it opens. Of a long call, only what a rule names is shown."""
    commands = outcome.context.reading.reached
    wrappers = outcome.context.reading.wrapper_ids()
    found = [*outcome.verdicts, *islice(outcome.all_findings(), _MAX_LINES if outcome.verdicts else 0)]
    shown = [(each, _verdicts_on(each, found)) for each in commands]
    plain = {id(each) for each in outcome.context.reading.commands if str(each)} - wrappers
    shown = [(each, verdicts) for each, verdicts in shown if verdicts or id(each) in plain]
    kept = [(each, verdicts) for number, (each, verdicts) in enumerate(shown) if verdicts or number < _MAX_LINES]
    way: tuple[str, ...] = ()
    for command, verdicts in kept:
        shared = shared_start(way, command.place.way)
        way = command.place.way
        yield from ("  " * depth + styled(f"{printable(way[depth])} ›", "cyan") for depth in range(shared, len(way)))
        marks = "".join(styled(f"   ◀ {each.decision}: {each.rule}", STYLES[each.decision]) for each in verdicts)
        yield "  " * len(way) + styled(printable(str(command)), "bold" if verdicts else "") + marks
    if len(kept) < len(shown):
        yield styled(f"… and {len(shown) - len(kept):,} more commands", "dim")


def _verdicts_on(command: Command, verdicts: list[Verdict]) -> list[Verdict]:
    """A verdict's command may have fewer operands and redirects: only the one that offends."""
    by_rule = {
        verdict.rule: verdict
        for verdict in verdicts
        if (found := verdict.command)
        and (found.place.way, found.cwd, found.program) == (command.place.way, command.cwd, command.program)
        and {*found.words, *found.redirects} <= {*command.words, *command.redirects}
    }
    return list(by_rule.values())
