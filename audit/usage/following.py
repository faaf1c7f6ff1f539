"""Reading a session's usage when a turn, a subagent or the session ends."""

import os
from contextlib import suppress
from functools import partial

from audit.rules.context import Context
from audit.system.background import detach
from audit.usage.harvest import harvest, reading_events
from audit.usage.unread import unread
from storage.errors import JournalError
from storage.reads.imports import has_response
from storage.usage_facts import Reading

_QUICK_BYTES = 1 << 20  # a few milliseconds; more is left to a detached job
_QUICK_PATIENCE, _PATIENCE = 0.1, 2


def read_usage(context: Context) -> None:
    if paths := [os.path.abspath(path) for path in context.call.transcripts if os.path.isfile(path)]:
        context.outbox.afterwards.append(partial(_after_the_answer, context, paths))
    context.outbox.afterwards.append(partial(_note_usage_beside, context))


def _note_usage_beside(context: Context) -> None:
    call = context.call
    with suppress(JournalError):
        responses = context.assistant.transcripts.usage_beside(call, context.env)
        if call.session and (news := [each for each in responses if not has_response(context.reader(), each.id)]):
            context.journal.append(*reading_events(call.assistant, call.session, Reading(news)), patience=_PATIENCE)


def _after_the_answer(context: Context, paths: list[str]) -> None:
    assistant = context.assistant
    with suppress(JournalError):
        pieces = list(unread(context.reader(), assistant, assistant.transcripts.with_subagents(paths), "usage"))
        if sum(piece.end - piece.start for piece in pieces) <= _QUICK_BYTES:
            found = (harvest(piece, assistant, context.redactor, "usage") for piece in pieces)
            if events := [event for each in found for event in each.readings]:
                context.journal.append(*events, patience=_QUICK_PATIENCE)
            return
    detach("usage", context.home, assistant.name, *paths)
