"""A patch that a client applies from within a command line, so that no rule could judge its edits."""

from collections.abc import Iterator

from audit.model.verdict import Verdict
from audit.rules.context import Context

_REASON = "Rule hidden-patch: a patch within a command line cannot be checked. Send it by itself, with its tool."


def check(context: Context) -> Iterator[Verdict]:
    hides_a_patch = context.assistant.wire.HABITS.hides_a_patch
    if hides_a_patch and hides_a_patch(context.call, [command.program for command in context.reading.commands]):
        yield Verdict("deny", "hidden-patch", _REASON)
