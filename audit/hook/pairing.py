"""Completing a call with what its client leaves out: its id, its session, and how its turn has gone."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from audit.model.call import Call
from audit.model.record import Payload
from audit.model.verdict import Verdict
from audit.recording.fingerprints import fingerprint, key_of_machine
from audit.rules.checks import Check
from audit.rules.context import Context
from audit.workflow.groups import DELIVERY_GATE
from storage.errors import JournalError
from storage.reads import calls, unanswered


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
                from audit.hook.settling import settle

                settle(replace(context, call=call), steps)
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
