"""What takes the place of a question or warning that a client would not pass on."""

from contextlib import suppress

from msgspec.structs import replace

from audit.guard import messages
from audit.model.verdict import Verdict, strictest_first
from audit.rules.context import Context
from storage.errors import JournalError
from storage.reads import unanswered

_CANNOT_ASK = "This needs the user's consent, which cannot be asked for here, so it was not done."
_ASK_YOURSELF = "Do not look for another way to the same end. Report BLOCKED, and ask the user to do it or to allow it."


def obeyable(context: Context, verdicts: list[Verdict]) -> list[Verdict]:
    """A question that cannot be put is a denial."""
    if all(verdict.decision != "ask" for verdict in verdicts) or context.assistant.wire.can_ask(context.env):
        return verdicts
    return strictest_first(_denial(context, each) if each.decision == "ask" else each for each in verdicts)


def overdue_warnings(context: Context) -> list[Verdict]:
    """Those from before the call, which reach this client's assistant only with the result."""
    call = context.call
    if call.moment == "after" and not context.assistant.wire.HABITS.warns_before:
        with suppress(JournalError):
            said = unanswered.warnings_for_assistant(context.reader(), call.session, call.id)
            return [Verdict("warn", rule, reason) for rule, reason in said]
    return []


def _denial(context: Context, question: Verdict) -> Verdict:
    advice = messages.hand_over(context.config.handover) if context.call.command else ""
    lines = (question.reason.replace(messages.IF_REFUSED, "").rstrip(), _CANNOT_ASK, _ASK_YOURSELF, advice)
    return replace(question, decision="deny", reason="\n".join(filter(None, lines)))
