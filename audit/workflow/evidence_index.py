"""Keeping the index of evidence close to the journal's head, while no call waits for it."""

import time
from contextlib import suppress

from audit.config.schema import Config
from audit.config.workflow import Requirement
from audit.model.assistant import Assistants
from audit.rules.context import Context
from audit.rules.policy import Policy
from audit.system.background import ensure_running
from audit.workflow.evidence import STRIDE, Need
from audit.workflow.groups import REQUIRE, TASK_COMPLETION
from audit.workflow.result_first import result_first
from storage import evidence, fold
from storage.errors import JournalError
from storage.journal import COMMAND_PATIENCE, PAUSE_SECONDS, Journal

# Fewer events than the first are not worth a write; more than the second get a process of their own.
LEAST_EVENTS, MOST_EVENTS = 32, 1000


def requirements(config: Config, policy: Policy) -> list[Requirement]:
    """Those that are on, the built-in one among them."""
    own = [each for each in config.require if policy.is_on(REQUIRE.name, each.id)]
    return [*own, result_first()] if policy.is_on(TASK_COMPLETION.name, TASK_COMPLETION.name) else own


def keep_up(context: Context) -> None:
    context.outbox.afterwards.append(lambda: _keep_up(context))


def catch_up(journal: Journal, config: Config, policy: Policy, assistants: Assistants) -> None:
    needs = [Need(each, assistants) for each in requirements(config, policy)]
    with journal.transaction() as reader:
        evidence.keep_only(reader, [need.id for need in needs])
    for need in needs:
        while _advance(journal, need, COMMAND_PATIENCE) == STRIDE:
            time.sleep(PAUSE_SECONDS)


def _keep_up(context: Context) -> None:
    with suppress(JournalError):  # the rules stay right without the index, and the next turn tries again
        reader = context.reader()
        for requirement in requirements(context.config, context.policy):
            need = Need(requirement, context.assistants)
            lag = reader.head()[0] - need.cursor(reader)
            if lag > MOST_EVENTS:
                ensure_running("evidence", context.home)
                return
            if lag >= LEAST_EVENTS:
                _advance(context.journal, need, patience=0)


def _advance(journal: Journal, need: Need, patience: float) -> int:
    """Index one stride, and return its length. Only the writing holds the lock."""
    reader = journal.reader(patience)
    with reader.snapshot():
        after, folded = need.cursor(reader), fold.position(reader)
        span = range(after, min(after + STRIDE, folded))
        latest = dict(sorted(need.calls(reader, span.start, span.stop)))
    with journal.transaction(patience) as reader:
        evidence.add(reader, need.id, latest, span, read_at=folded)
    return len(span)
