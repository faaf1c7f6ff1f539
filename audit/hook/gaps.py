"""Making up for what a client leaves out: ids, outcomes, questions, warnings, and the memory of a held stop."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from audit.guard import messages
from audit.hook.judge import run
from audit.model.assistant import Outcome
from audit.model.call import Call
from audit.model.record import Payload
from audit.model.verdict import Verdict, strictest_first
from audit.recording.facts import attach
from audit.recording.fingerprints import fingerprint, key_of_machine
from audit.rules.checks import Check
from audit.rules.context import Context, Outbox
from audit.workflow.groups import DELIVERY_GATE
from storage.call_facts import CallFact, input_in, tool_response
from storage.errors import JournalError
from storage.event import NewEvent, origin
from storage.reads import calls, unanswered

SETTLED = "CallSettled"

_PATIENCE = 0.2
_HIDDEN_PATCH = "Rule hidden-patch: a patch within a command line cannot be checked. Send it by itself, with its tool."
_CANNOT_ASK = "This needs the user's consent, which cannot be asked for here, so it was not done."
_ASK_YOURSELF = "Do not look for another way to the same end. Report BLOCKED, and ask the user to do it or to allow it."


def completed(context: Context, payload: Payload, steps: Sequence[Check]) -> Context:
    """With all that the client has not said about the call. Whatever fails here, the call is judged."""
    habits, call = context.assistant.wire.HABITS, context.call
    try:
        if not habits.sends_ids and call.tool and call.moment in ("before", "after"):
            call = replace(call, fingerprint=fingerprint(payload.get("tool_input"), key_of_machine(context.home)))
            call = replace(call, id=context.outbox.event.event_id if call.moment == "before" else None)
        if call.moment == "stop" and not habits.remembers_holds:
            call = replace(call, was_held=_was_held(context))
        if call.moment == "stop" and habits.await_closing_message:
            call = _with_closing_message(context, call, habits.await_closing_message)
        with suppress(JournalError):
            call = _with_id(context, _in_its_session(context, call))
            if call.moment in habits.settles_at:
                _settle(replace(context, call=call), steps)
    except Exception as error:
        context.fault("pairing the call", error)
    return replace(context, call=call)


def after_rewrite(context: Context, verdicts: Sequence[Verdict]) -> Context:
    """The end of a call brings the input that has run."""
    rewritten = next((verdict.new_input for verdict in verdicts if verdict.new_input and not verdict.observed), None)
    if not rewritten or not context.call.fingerprint:
        return context
    call = replace(context.call, fingerprint=fingerprint(rewritten, key_of_machine(context.home)))
    return replace(context, call=call)


def obeyable(context: Context, verdicts: list[Verdict]) -> list[Verdict]:
    """A question that cannot be put is a denial."""
    if all(verdict.decision != "ask" for verdict in verdicts) or context.assistant.wire.can_ask(context.env):
        return verdicts
    return strictest_first(_denial(context, each) if each.decision == "ask" else each for each in verdicts)


def on_hidden_patch(context: Context) -> list[Verdict]:
    """No rule could judge its edits."""
    call, hides_a_patch = context.call, context.assistant.wire.HABITS.hides_a_patch
    if call.moment != "before" or not hides_a_patch:
        return []
    try:
        is_hidden = hides_a_patch(call, [command.program for command in context.reading.commands])
    except Exception as error:
        context.fault("looking for a patch", error)
        return []
    denial = context.policy.apply(Verdict("deny", "hidden-patch", _HIDDEN_PATCH)) if is_hidden else None
    return [denial] if denial else []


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


def _was_held(context: Context) -> bool:
    """In doubt it was, so that no session is trapped."""
    with suppress(JournalError):
        return context.call.was_held or unanswered.was_held(context.reader(), context.call.session)
    return True


def _with_closing_message(context: Context, call: Call, await_message: Callable[[Call], str | None]) -> Call:
    """Only one rule is worth waiting for it."""
    from audit.hook.late_closing import record_closing

    if context.policy.is_in_use(DELIVERY_GATE):
        return replace(call, closing_message=await_message(call))
    context.outbox.afterwards.append(lambda: record_closing(context, await_message))
    return call


def _in_its_session(context: Context, call: Call) -> Call:
    """The subagent of a subagent may name only that one."""
    if not (call.agent and call.session) or calls.project_of(context.reader(), call.session):
        return call
    return replace(call, session=unanswered.session_of_agent(context.reader(), call.session) or call.session)


def _with_id(context: Context, call: Call) -> Call:
    if call.id or not (call.fingerprint and call.tool):
        return call
    answer = unanswered.Answer(call.session, call.agent, call.tool, call.fingerprint, context.time_us)
    return replace(call, id=unanswered.awaited_id(context.reader(), answer))


def _settle(context: Context, steps: Sequence[Check]) -> None:
    call, wire = context.call, context.assistant.wire
    unended = unanswered.open_calls(context.reader(), call.session)
    if wire.HABITS.outlasts_turns and call.moment != "before":
        unended += unanswered.abandoned_commands(context.reader(), call.session)
    for each in unended:
        outcome = wire.outcome_of(call, each.id, each.agent) if each.id != call.id else None
        if outcome and outcome.status != each.status:
            ended = _at_its_end(context, each, outcome)
            if ended.call.edits and outcome.status in ("completed", "failed"):  # perhaps after some of its files
                run(steps, ended)
            context.journal.append(ended.outbox.event, patience=_PATIENCE)


def _at_its_end(context: Context, open_call: unanswered.OpenCall, outcome: Outcome) -> Context:
    """As if a hook had reported it."""
    id, agent, tool, cwd, request, _ = open_call
    action = context.assistant.wire.action_of(tool, input_in(request), cwd or "/")
    ended = Call(
        assistant=context.call.assistant,
        moment="after",
        cwd=cwd or context.call.cwd,
        project=context.call.project,
        session=context.call.session,
        agent=agent,
        tool=tool,
        id=id,
        action=action,
        has_failed=outcome.status != "completed",
    )
    fact = CallFact(stage="answer", status=outcome.status, id=id)
    event = NewEvent(SETTLED, {**origin(), "assistant": ended.assistant, "session": ended.session, "calls": [fact]})
    if outcome.response is not None and request:
        from audit.usage.harvest import marks_of  # with the reading of transcripts

        response, marks = tool_response(outcome.response), marks_of(action, cwd, context.redactor)
        if marks:
            marks.learn(None, response, has_failed=ended.has_failed)
        redacted = context.redactor.value(response)
        fact["response"] = attach(event, marks.on_output(redacted) if marks else redacted)
    return context.about(ended, Outbox(event, context.outbox.notices, afterwards=context.outbox.afterwards))
