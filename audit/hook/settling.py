"""Ending the calls whose end no hook has reported."""

from collections.abc import Sequence

from audit.hook.judge import run
from audit.model.assistant import Outcome
from audit.model.call import Call
from audit.recording.attaching import attach
from audit.rules.checks import Check
from audit.rules.context import Context, Outbox
from storage.call_facts import CallFact, input_in, tool_response
from storage.event import NewEvent, origin
from storage.projections.calls import CERTAINTY
from storage.reads import unanswered

SETTLED = "CallSettled"
_PATIENCE = 0.2


def settle(context: Context, steps: Sequence[Check]) -> None:
    call, wire = context.call, context.assistant.wire
    unended = unanswered.open_calls(context.reader(), call.session, context.time_us)
    if wire.HABITS.outlasts_turns and call.moment != "before":
        unended += unanswered.commands_without_outcome(context.reader(), call.session)
    for each in unended:
        outcome = wire.outcome_of(call, each.id, each.agent) if each.id != call.id else None
        if outcome and CERTAINTY[outcome.status] > CERTAINTY[each.status]:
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
