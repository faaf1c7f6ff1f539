"""Turning a judged hook call into an event, and getting that event onto a disk whatever state the journal is in."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from audit import upkeep
from audit.claude.events import describe, redacted_payload
from audit.claude.message import Message
from audit.hook.context import Hook
from audit.rules.judge import is_denied
from audit.rules.model import Verdict
from storage import fold
from storage.clock import now_us
from storage.errors import FoldError, JournalBehind, JournalBusy, JournalError, JournalMissing
from storage.projections.calls import Status
from storage.projections.verdicts import VerdictFact

PROBE = "AuditDoctor"  # the event of `audit doctor`, which is appended like any other and adds no row

_PATIENCE, _LEAST_PATIENCE, _WHOLE_CALL_SECONDS = 2.0, 0.3, 4.2
_MAX_TYPE_CHARS = 255


def record(hook: Hook, original: Message, verdicts: Sequence[Verdict]) -> None:
    event, redactor = hook.event, hook.config.redactor
    event.type = redactor.text(original.event)[:_MAX_TYPE_CHARS]
    event.facts["project"] = redactor.text(original.project)[:4096]
    try:
        describe(event, redacted_payload(original.payload, redactor), _Recorded(hook))
        _add_verdicts(hook, verdicts)
    except Exception as error:
        hook.fault("recording the payload", error)
    _store(hook)


def _add_verdicts(hook: Hook, verdicts: Sequence[Verdict]) -> None:
    if not verdicts:
        return
    facts = hook.event.facts
    facts["verdicts"] = [_verdict_fact(hook, verdict) for verdict in verdicts]
    for call in facts.get("calls", ()):
        if call["stage"] == "request":
            call["rule"] = verdicts[0].rule
            if is_denied(verdicts):
                call |= {"status": "blocked", "response": facts["verdicts"][0]["reason"]}


def _verdict_fact(hook: Hook, verdict: Verdict) -> VerdictFact:
    rewritten = {"tool_input": verdict.new_input} if verdict.new_input else {}
    reason = hook.attach({"reason": verdict.reason, "rule": verdict.rule, **rewritten})
    return VerdictFact(decision=verdict.decision, rule=verdict.rule, reason=reason, observed=verdict.observed)


def _store(hook: Hook) -> None:
    journal = hook.journal
    waited = (now_us() - hook.event.time_us) / 1e6
    patience = max(_LEAST_PATIENCE, min(_PATIENCE, _WHOLE_CALL_SECONDS - waited))
    if waited > 0.5:
        hook.allow_seconds(patience + 1)
    try:
        journal.append(hook.event, patience=patience)
        if not fold.is_current(journal.reader()):
            upkeep.start(hook.home)
    except FoldError as error:
        hook.tell(f"the call is recorded, but {error}")
    except JournalError as error:
        _spool(hook, error, patience)
    if journal.was_replaced:
        journal.was_replaced = False
        hook.tell(f"{journal.path} was replaced or deleted; recording goes on in the file that is there now")


def _spool(hook: Hook, cause: JournalError, patience: float) -> None:
    try:
        hook.journal.spool.put(hook.event)
    except OSError as error:
        hook.tell(f"this call is NOT recorded: the spool cannot be written ({error.strerror}), and {cause}")
        return
    if not hook.journal.path.exists():
        hook.journal.was_replaced = False
        hook.tell(f"{hook.journal.path} is gone; recording goes on in a new journal")
        upkeep.start(hook.home, wait=patience)
    elif isinstance(cause, JournalBehind | JournalMissing):
        upkeep.start(hook.home)
    elif not isinstance(cause, JournalBusy):
        hook.journal.close(patience=0)
        hook.tell(f"calls are kept in the spool, because {cause}")


class _Recorded:
    """Where the journal cannot be read, nothing counts as recorded, and the event simply holds more."""

    def __init__(self, hook: Hook) -> None:
        self._hook = hook

    def status(self, call_id: str) -> Status | None:
        status: Status | None = self._value(
            "SELECT status FROM calls WHERE session_id IS ? AND tool_use_id = ?", call_id
        )
        return status

    def salt_of_request(self, call_id: str | None, request: bytes) -> bytes | None:
        which = "tool_use_id = ?" if call_id else "status = 'pending' AND ? IS NULL"
        sql = f"""SELECT salt FROM calls JOIN contents ON digest = request_digest
            WHERE session_id IS ? AND {which} AND data = ?"""
        salt: bytes | None = self._value(sql, call_id, request)
        return salt

    def _value(self, sql: str, *parameters: Any) -> Any:
        with suppress(JournalError):
            reader = self._hook.journal.reader(_LEAST_PATIENCE)
            return reader.value(sql, (self._hook.event.facts.get("session"), *parameters))
        return None
