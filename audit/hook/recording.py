"""A judged hook call as an event: its ids become facts, and its texts become contents, apart for each call."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

from audit.hook.storing import LEAST_PATIENCE, store
from audit.model.actions import Run
from audit.model.command import Reading
from audit.model.record import MAX_ID_CHARS, MAX_PATH_CHARS, Payload, Record, Report
from audit.model.verdict import Verdict, is_denied
from audit.recording.attaching import attach
from audit.recording.facts import Texts, call_fact, redacted_texts
from audit.recording.fingerprints import fingerprint_of_redacted
from audit.recording.marks import Marks
from audit.recording.targets import recordable_targets
from audit.redact.redactor import Redactor
from audit.redact.stored import with_strings_changed
from audit.rules.context import Context
from audit.shell.reader import read
from storage.call_facts import CallFact, TurnFact, tool_response
from storage.errors import JournalError
from storage.projections.verdicts import VerdictFact
from storage.reads import calls

T = TypeVar("T")

_FORGOTTEN = "[FORGOTTEN]"


def record(context: Context, payload: Payload, verdicts: Sequence[Verdict]) -> None:
    event, call, redactor = context.outbox.event, context.call, context.redactor
    event.type = redactor.name(call.event)[:MAX_ID_CHARS]
    event.facts |= {"assistant": call.assistant, "moment": call.moment}
    event.facts["project"] = redactor.name(call.project)[:MAX_PATH_CHARS]
    try:
        recorder = _Recorder(context)
        recorder.add_record(context.assistant.wire.record_of(payload, call))
        recorder.add_verdicts(verdicts)
    except Exception as error:
        context.fault("recording the payload", error)
    store(context)


class _Recorder:
    def __init__(self, context: Context) -> None:
        self._context, self._event, self._redactor = context, context.outbox.event, context.redactor
        self._facts = self._event.facts
        self._marks: Marks | None = None  # of the latest call

    def add_record(self, record: Record) -> None:
        ids = {"session": record.session, "agent": record.agent, "prompt_id": record.prompt_id}
        self._facts |= {name: self._id(value) for name, value in ids.items() if value}
        if record.cwd:
            self._facts["cwd"] = self._redactor.path(record.cwd, self._context.call.project)[:MAX_PATH_CHARS]
        if facts := list(filter(None, map(self._call, record.reports))):
            self._facts["calls"] = facts
        if closing := record.closing:
            reply = self._redactor.value(closing.response)
            if self._recorded(calls.is_prompt_forgotten, closing.again):
                reply = with_strings_changed(reply, lambda _: _FORGOTTEN)
            response = attach(self._event, reply)
            self._facts["turn"] = TurnFact(status=closing.status, response=response, again=closing.again)
        if record.ends_session:
            self._facts["session_over"] = True
        rest = self._redactor.value(record.rest)
        self._keep_ids(record.rest, rest, record.id_fields)
        self._facts["payload"] = attach(self._event, self._remark(rest))

    def add_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        if not verdicts:
            return
        self._facts["verdicts"] = facts = list(map(self._verdict, verdicts))
        for call in self._facts.get("calls", ()):
            if call["stage"] == "request":
                call["rule"] = verdicts[0].rule
                if is_denied(verdicts):
                    call |= {"status": "blocked", "response": facts[0]["reason"]}

    def _call(self, report: Report) -> CallFact | None:
        report.id, report.tool = report.id and self._id(report.id), report.tool and self._id(report.tool)
        if report.is_repeat and self._recorded(calls.status, report.id) not in (None, "pending", "abandoned"):
            return None
        reading = self._reading_of(report.action) if isinstance(report.action, Run) else Reading()
        self._marks = Marks(report.action, reading, self._redactor, on_disk=True) if report.tool else None
        texts = redacted_texts(report, self._marks, self._redactor)
        call = call_fact(report, texts)
        if isinstance(report.action, Run):
            call["targets"] = recordable_targets(reading, self._redactor)
        if fingerprint := self._context.call.fingerprint:
            call["fingerprint"] = fingerprint
        elif report.tool and not report.id and report.stage != "permission":
            call["fingerprint"] = fingerprint_of_redacted(texts.request)
        self._attach_texts(call, report, texts)
        return call

    def _attach_texts(self, call: CallFact, report: Report, texts: Texts) -> None:
        response = texts.response
        if report.stage == "request":
            call["request"] = attach(self._event, texts.request)
        elif self._recorded(calls.is_forgotten, report.id, report.tool):
            response = None if response is None else tool_response(_FORGOTTEN)
            self._withhold_files()
        else:
            same_as_before = partial(self._recorded, calls.salt_of_request, report.id, report.tool)
            call["request"] = attach(self._event, texts.request, same_as_before)
        if response is not None:
            call["response"] = attach(self._event, response)

    def _withhold_files(self) -> None:
        for state in self._facts.get("files", {}).get("after", ()):
            if "digest" in state:
                state["secret"] = True

    def _reading_of(self, run: Run) -> Reading:
        context = self._context
        if run.command == context.call.command:
            return context.reading
        return read(run.command, context.call.cwd, context.env, dialect=run.dialect)

    def _verdict(self, verdict: Verdict) -> VerdictFact:
        rewritten = {"tool_input": verdict.new_input} if verdict.new_input else {}
        audience = {"for_user": True} if verdict.for_user else {}
        said = self._redactor.value({"reason": verdict.reason, "rule": verdict.rule, **rewritten, **audience})
        reason = attach(self._event, self._remark(said))
        return VerdictFact(decision=verdict.decision, rule=verdict.rule, reason=reason, observed=verdict.observed)

    def _remark(self, redacted: Any) -> Any:
        return self._marks.on_remark(redacted) if self._marks else redacted

    def _id(self, id: str) -> str:
        """A user's pattern or a known value may match the client's ids too. Masked, all calls would be one row."""
        return id if self._redactor.name(id) == id else _default_redactor().name(id)

    def _keep_ids(self, given: Any, stored: Any, names: Sequence[str]) -> None:
        if not isinstance(given, dict) or not isinstance(stored, dict):
            return
        for name, value in given.items():
            if name in names and isinstance(value, str) and stored.get(name) != value:
                stored[name] = self._id(value)
            elif isinstance(value, list) and isinstance(stored.get(name), list):
                for pair in zip(value, stored[name], strict=True):
                    self._keep_ids(*pair, names)

    def _recorded(self, read: Callable[..., T], *arguments: object) -> T | None:
        """Where the journal cannot be read, nothing counts as recorded, and the event simply holds more."""
        with suppress(JournalError):
            return read(self._context.journal.reader(LEAST_PATIENCE), self._facts.get("session"), *arguments)
        return None


@cache
def _default_redactor() -> Redactor:
    return Redactor()
