"""Every change of the rules in force becomes an event, ahead of the first call that they judge."""

from contextlib import suppress
from functools import partial

from audit.config.loading import ignored_keys
from audit.recording.rule_changes import rule_changes
from audit.rules.context import Context
from audit.system import machine
from audit.system.background import ensure_running
from storage.errors import JournalError

_PATIENCE = 0.2


def oversee(context: Context) -> None:
    """Where the journal cannot be used, a later call makes up for it."""
    call, config = context.call, context.config
    project = call.project if call.moment == "before" else None
    with suppress(JournalError):
        if events := list(rule_changes(context.journal.reader(_PATIENCE), config, context.get_redactor, project)):
            context.reader()  # the tables must be current, or each call would repeat these
            context.journal.append(*events, patience=_PATIENCE)
    if call.moment == "start" and (ignored := ignored_keys(context.home)):
        context.tell(ignored)
    if config.notify or config.server.live or config.retention.days:
        context.outbox.afterwards.append(partial(_keep_following, context))


def _keep_following(context: Context) -> None:
    if context.config.notify or not machine.is_installed():  # root's job ships and prunes
        ensure_running("follow", context.home)
