"""The closing message of a client whose stop does not bring it. It is fetched once the hook has answered."""

from collections.abc import Callable
from contextlib import suppress

from audit.model.call import Call
from audit.recording.attaching import attach
from audit.rules.context import Context
from storage.call_facts import TurnFact
from storage.errors import JournalError
from storage.event import NewEvent, origin
from storage.reads import calls, unanswered

TURN_SETTLED = "TurnSettled"

_PATIENCE = 2


def record_closing(context: Context, await_message: Callable[[Call], str | None]) -> None:
    call = context.call
    with suppress(JournalError):
        prompt = unanswered.latest_prompt(context.reader(), call.session)
        message = await_message(call) if prompt else None
        if not message or unanswered.latest_prompt(context.reader(), call.session) != prompt:
            return
        if calls.is_prompt_forgotten(context.reader(), call.session, again=True):
            return
        event = NewEvent(TURN_SETTLED, {**origin(), "assistant": call.assistant, "session": call.session})
        response = attach(event, context.redactor.value({"last_assistant_message": message}))
        event.facts["turn"] = TurnFact(status="completed", response=response, again=True, answered_us=context.time_us)
        context.journal.append(event, patience=_PATIENCE)
