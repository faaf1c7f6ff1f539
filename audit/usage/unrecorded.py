"""Which of a transcript's prompts and calls the journal lacks. They are known by their ids, never by their times."""

from collections.abc import Iterator
from typing import Any

import msgspec

from audit.model.assistant import Assistants
from audit.recording.facts import attach
from audit.redact.redactor import Redactor
from audit.redact.stored import without_known
from audit.usage.harvest import marks_of
from audit.usage.imported import PROMPT, Harvest, call_of, imported
from storage.call_facts import CallFact
from storage.clock import timestamp
from storage.event import Content, NewEvent
from storage.journal import GROUP_EVENTS
from storage.reader import Reader
from storage.reads import calls, imports


class Sieve:
    def __init__(self, reader: Reader, redactor: Redactor, assistants: Assistants) -> None:
        self._reader, self._redactor, self._assistants = reader, redactor, assistants
        self._recorded_prompts: list[str] = []

    def unrecorded(self, harvest: Harvest) -> Iterator[list[NewEvent]]:
        """Each group must be in the journal's tables before the next is asked for."""
        self._recorded_prompts = []
        self._redactor.known.refresh()
        for group in _independent(harvest.calls):
            news = list(filter(None, map(self._news, group)))
            if harvest.edition != self._redactor.known.edition:
                for event in news:
                    self._mask_what_was_learnt_since(event)
            yield news
        if self._recorded_prompts:
            harvest.readings[-1].facts["reading"]["recorded_prompts"] = self._recorded_prompts
        yield from ([reading] for reading in harvest.readings)

    def _news(self, event: NewEvent) -> NewEvent | None:
        call = call_of(event)
        if row := self._known(event, call):
            return self._answer(event, call, row) if row.awaits_answer and "response" in call else None
        if call["stage"] == "answer":
            return None
        if "fingerprint" in call:
            is_known = imports.was_hooked_call(self._reader, event.facts["session"], call["tool"], call["fingerprint"])
            return None if is_known else event
        if event.type == PROMPT:
            if imports.is_recorded_prompt(self._reader, call["uuid"]):
                return None
            session, id = event.facts["session"], event.facts.get("prompt_id")
            if imports.was_hooked(self._reader, session, id, call["request"]["chars"], event.contents[0].data):
                self._recorded_prompts.append(call["uuid"])
                return None
        return event

    def _known(self, event: NewEvent, call: CallFact) -> imports.KnownRow | None:
        if "id" in call:
            return imports.call_by_id(self._reader, call["id"])
        if "uuid" in call:
            return imports.prompt_by_uuid(self._reader, call["uuid"])
        return imports.last_prompt(self._reader, event.facts["session"], timestamp(event.time_us))

    def _answer(self, event: NewEvent, call: CallFact, row: imports.KnownRow) -> NewEvent:
        """Only the answer, for the row that has the request."""
        answer = CallFact(stage="answer", status=call["status"], response=call["response"])
        answer.update({"uuid": row.uuid} if row.uuid else {"id": call["id"]})
        late = imported(
            event.type, event.facts["assistant"], row.session, call.get("answered_us", event.time_us), answer
        )
        late.contents = [event.contents[-1]]
        if call["stage"] == "answer" and "id" in call:
            self._mark_by_its_request(late, answer)
        return late

    def _mark_by_its_request(self, event: NewEvent, answer: CallFact) -> None:
        """The piece that held this answer did not say what was asked, which may have been a secret file."""
        for asked in calls.with_id(self._reader, answer["id"]):
            action = self._assistants[asked.assistant].wire.action_of(asked.tool, asked.input, asked.cwd or "/")
            if marks := marks_of(action, asked.cwd, self._redactor):
                response = msgspec.json.decode(event.contents.pop().data)
                marks.learn(None, response, has_failed=answer["status"] != "completed")
                chars = answer["response"]["chars"]
                answer["response"] = attach(event, marks.on_output(response)) | {"chars": chars}

    def _mask_what_was_learnt_since(self, event: NewEvent) -> None:
        """Pieces are redacted side by side, so one may give away a value that another has let through."""
        call: Any = call_of(event)
        parts = {call[name]["digest"]: call[name] for name in ("request", "response") if name in call}
        for at, content in enumerate(event.contents):
            if masked := without_known(content.data, self._redactor.known):
                event.contents[at] = Content.of_text(masked)
                parts[content.digest]["digest"] = event.contents[at].digest


def _independent(events: list[NewEvent]) -> Iterator[list[NewEvent]]:
    """A harvest has each tool call once. A prompt may repeat or answer one before it, so it opens a group."""
    group: list[NewEvent] = []
    for event in events:
        if group and (event.type == PROMPT or len(group) == GROUP_EVENTS):
            yield group
            group = []
        group.append(event)
    if group:
        yield group
