"""Running the checks on one hook call."""

from collections.abc import Iterable

from msgspec.structs import replace

from audit.hook.context import Hook
from audit.rules import catalog
from audit.rules.model import STRICTNESS, Check, Verdict
from storage.errors import JournalError


def judge(hook: Hook) -> list[Verdict]:
    """The verdicts, strictest first. After a rewrite `hook.message` has the new input, which is judged as well."""
    verdicts = run(catalog.CHECKS, hook)
    rewrite = next((verdict for verdict in verdicts if verdict.new_input is not None and not verdict.observed), None)
    if rewrite and rewrite.new_input is not None:
        hook.message = replace(hook.message, input=rewrite.new_input)
        again = run(catalog.CHECKS, hook)
        verdicts += [verdict for verdict in again if verdict.decision != "rewrite" and verdict not in verdicts]
    return strictest_first(verdicts)


def run(checks: Iterable[Check], hook: Hook) -> list[Verdict]:
    """A check that fails keeps what it has found so far, and stops no other."""
    policy, verdicts = hook.config.policy, []
    for check in policy.active(checks):
        if hook.message.event not in check.events:
            continue
        try:
            for found in check.load()(hook) or ():
                if verdict := policy.apply(found):
                    verdicts.append(verdict)  # noqa: PERF401
        except JournalError as error:
            hook.tell(f"{', '.join(check.groups) or check.function} was skipped, because {error}")
        except Exception as error:
            hook.fault(check.function, error)
    return verdicts


def strictest_first(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: -STRICTNESS[verdict.decision])


def is_denied(verdicts: Iterable[Verdict]) -> bool:
    return any(verdict.decision == "deny" and not verdict.observed for verdict in verdicts)
