"""Running the checks on one hook call."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from audit.hook.context import Hook
from audit.rules import catalog
from audit.rules.model import STRICTNESS, Check, Verdict
from storage.errors import JournalError


def judge(hook: Hook, checks: Sequence[Check] = catalog.CHECKS) -> list[Verdict]:
    """The verdicts, strictest first. After a rewrite `hook.message` has the new input, which is judged as well."""
    verdicts = run(checks, hook)
    rewrites: list[Verdict] = []
    latest = verdicts
    while rewrite := next((each for each in latest if _is_due(each, rewrites)), None):
        rewrites.insert(0, rewrite)  # the last one holds the input that runs
        hook.message = replace(hook.message, input=rewrite.new_input)
        latest = run(checks, hook)
        known = {(verdict.rule, verdict.decision) for verdict in verdicts}
        verdicts = verdicts + [verdict for verdict in latest if (verdict.rule, verdict.decision) not in known]
    return strictest_first([each for each in verdicts if each.new_input is None or each.observed] + rewrites)


def _is_due(verdict: Verdict, done: Iterable[Verdict]) -> bool:
    """Each rule rewrites a call once."""
    return verdict.new_input is not None and not verdict.observed and all(each.rule != verdict.rule for each in done)


def run(checks: Iterable[Check], hook: Hook) -> list[Verdict]:
    """A check that fails keeps what it has found so far, and stops no other."""
    policy, verdicts, said = hook.config.policy, [], set()
    for check in policy.active(checks):
        if hook.message.event not in check.events:
            continue
        try:
            for found in check.load()(hook) or ():
                if found.command and (found.rule, found.decision) in said:
                    continue  # one command is enough to show what a rule objects to
                verdict = _in_force(found, hook)
                if verdict and not (verdict.command and (verdict.rule, verdict.decision) in said):
                    verdicts.append(verdict)
                    said.add((verdict.rule, verdict.decision))
        except JournalError as error:
            hook.tell(skipped(check, error))
        except Exception as error:
            hook.fault(check.function, error)
    return verdicts


def findings(checks: Iterable[Check], hook: Hook) -> Iterator[Verdict]:
    """On every command that a rule objects to, where `run` stops at the first."""
    for check in hook.config.policy.active(checks):
        if hook.message.event in check.events:
            yield from filter(None, (_in_force(found, hook) for found in check.load()(hook) or ()))


def skipped(check: Check, error: JournalError) -> str:
    return f"{', '.join(check.groups) or check.function} was skipped, because {error}"


def _in_force(found: Verdict, hook: Hook) -> Verdict | None:
    from audit.rules.circumstances import weighed

    verdict = weighed(found, hook)
    return verdict and hook.config.policy.apply(verdict)


def strictest_first(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: -STRICTNESS[verdict.decision])


def is_denied(verdicts: Iterable[Verdict]) -> bool:
    return any(verdict.decision == "deny" and not verdict.observed for verdict in verdicts)
