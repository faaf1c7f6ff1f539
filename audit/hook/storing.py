"""Getting a hook's event onto a disk, whatever state the journal is in."""

from contextlib import suppress
from functools import partial

from audit.rules.context import Context
from audit.system.background import ensure_running
from storage import fold
from storage.clock import now_us
from storage.errors import FoldError, JournalBehind, JournalBusy, JournalError, JournalMissing
from storage.journal import GROUP_EVENTS

PATIENCE, LEAST_PATIENCE = 2.0, 0.3
_WHOLE_CALL_SECONDS = 4.2


def store(context: Context) -> None:
    journal = context.journal
    waited = (now_us() - context.outbox.event.time_us) / 1e6
    patience = max(LEAST_PATIENCE, min(PATIENCE, _WHOLE_CALL_SECONDS - waited))
    if waited > 0.5:
        context.allow_seconds(patience + 1)
    try:
        is_behind = not fold.is_current(journal.reader(patience))  # if that is a fault, the user must hear of it
        journal.append(context.outbox.event, patience=patience, folds=is_behind)
        context.outbox.afterwards.insert(0, partial(_fold, context))
    except FoldError as error:
        context.tell(f"the call is recorded, but {error}")
    except JournalError as error:
        _spool(context, error, patience)
    if journal.was_replaced:
        journal.was_replaced = False
        context.tell(f"{journal.path} was replaced or deleted; recording goes on in the file that is there now")


def _fold(context: Context) -> None:
    """Whoever needs the tables sooner folds them itself."""
    with suppress(JournalError):
        context.journal.append(patience=LEAST_PATIENCE)
        if not fold.is_current(context.journal.reader(), but_for=GROUP_EVENTS):
            ensure_running("upkeep", context.home)


def _spool(context: Context, cause: JournalError, patience: float) -> None:
    try:
        context.journal.spool.put(context.outbox.event)
    except OSError as error:
        context.tell(f"this call is NOT recorded: the spool cannot be written ({error.strerror}), and {cause}")
        return
    if not context.journal.path.exists():
        context.journal.was_replaced = False
        context.tell(f"{context.journal.path} is gone; recording goes on in a new journal")
        ensure_running("upkeep", context.home, wait=patience)
    elif isinstance(cause, JournalBehind | JournalMissing):
        ensure_running("upkeep", context.home)
    elif not isinstance(cause, JournalBusy):
        context.journal.close(patience=0)
        context.tell(f"calls are kept in the spool, because {cause}")
