"""Running the checks on one hook call."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from audit.guard.circumstances import weighed
from audit.guard.declared_tools import as_declared
from audit.hook.installation import is_from_an_upgrade
from audit.model.verdict import Verdict, is_denied, strictest_first
from audit.rules.checks import Check
from audit.rules.context import Context
from storage.errors import JournalError


class Judgement(NamedTuple):
    verdicts: list[Verdict]  # strictest first
    context: Context  # with the input that is to run


def judge(context: Context, checks: Sequence[Check]) -> Judgement:
    """An input that a rule has rewritten is judged as well."""
    context = as_declared(context)
    verdicts = latest = run(checks, context)
    rewrites: list[Verdict] = []
    while rewrite := next((each for each in latest if _is_due(each, rewrites)), None):
        rewrites.insert(0, rewrite)  # the last one holds the input that runs
        context = as_declared(context.with_input(rewrite.new_input or {}))
        latest = run(checks, context)
        known = {(verdict.rule, verdict.decision) for verdict in verdicts}
        verdicts = verdicts + [verdict for verdict in latest if (verdict.rule, verdict.decision) not in known]
    objections = [each for each in verdicts if each.new_input is None or each.observed]
    return Judgement(strictest_first(objections + rewrites), context)


def run(checks: Iterable[Check], context: Context, earlier: Iterable[Verdict] = ()) -> list[Verdict]:
    """A check that fails keeps what it has found so far, and stops no other."""
    verdicts: list[Verdict] = []
    said = {(verdict.rule, verdict.decision) for verdict in earlier}
    for check in checks:
        if not check.is_due(context) or (check.is_moot_once_denied and is_denied(verdicts)):
            continue
        try:
            for found in check.function(context) or ():
                if found.command and (found.rule, found.decision) in said:
                    continue  # one command is enough to show what a rule objects to
                verdict = _in_force(found, context)
                if verdict and not (verdict.command and (verdict.rule, verdict.decision) in said):
                    verdicts.append(verdict)
                    said.add((verdict.rule, verdict.decision))
        except JournalError as error:
            groups = [group.name for group in check.groups]
            context.outbox.skipped_groups.update(groups)
            context.tell(f"{', '.join(groups) or check.name} was skipped, because {error}")
        except Exception as error:
            if is_from_an_upgrade(error):
                raise  # the launcher tries the whole call again
            context.fault(check.name, error)
    return verdicts


def findings(checks: Iterable[Check], context: Context) -> Iterator[Verdict]:
    """On every command that a rule objects to, where `run` stops at the first."""
    for check in checks:
        if check.is_due(context):
            yield from filter(None, (_in_force(found, context) for found in check.function(context) or ()))


def _is_due(verdict: Verdict, done: Iterable[Verdict]) -> bool:
    """Each rule rewrites a call once."""
    return verdict.new_input is not None and not verdict.observed and all(each.rule != verdict.rule for each in done)


def _in_force(found: Verdict, context: Context) -> Verdict | None:
    verdict = weighed(found, context)
    return verdict and context.policy.apply(verdict)
