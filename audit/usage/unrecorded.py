"""Which of a transcript's prompts and calls the journal lacks. They are known by their ids, or else by their texts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from audit.model.assistant import Assistants
from audit.recording.attaching import attach
from audit.redact.redactor import Redactor
from audit.redact.stored import without_known
from audit.usage.harvest import marks_of
from audit.usage.imported import PROMPT, READ, Harvest, call_of, imported
from storage.call_facts import CallFact, is_setback
from storage.clock import timestamp
from storage.event import Content, NewEvent
from storage.reader import Reader
from storage.reads import calls, imports

GROUP_ROWS, IDLE_GROUP_ROWS = 50, 1000  # what a hook may have to wait for: five milliseconds, or a hundred


class _Found(NamedTuple):
    event: NewEvent
    harvest: Harvest


class _Unpaired:
    """The hooked calls of a harvest's session. Where a rule has rewritten the input, the transcript may have either."""

    def __init__(self, harvest: Harvest, latest_first: Iterable[imports.HookedCall]) -> None:
        self.harvest = harvest
        self._by_input: dict[str, list[str]] = defaultdict(list)
        self._rewritten: dict[str, list[str]] = defaultdict(list)
        for call in latest_first:
            self._by_input[call.fingerprint].append(call.id)
            if call.was_rewritten:
                self._rewritten[call.tool].append(call.id)

    def like(self, call: CallFact) -> Iterator[str]:
        """Each id is offered once."""
        for ids in (self._by_input[call["fingerprint"]], self._rewritten[call["tool"]]):
            while ids:
                yield ids.pop()


class Sieve:
    def __init__(self, reader: Reader, redactor: Redactor, assistants: Assistants) -> None:
        self._reader, self._redactor, self._assistants = reader, redactor, assistants
        self._noted: set[str] = set()  # the ids of the prompts and calls that a hook had recorded
        self._unpaired: _Unpaired | None = None
        self._known_calls: dict[str, imports.KnownRow] = {}  # of the present group

    def unrecorded(self, harvests: Iterable[Harvest], group_rows: int = GROUP_ROWS) -> Iterator[list[NewEvent]]:
        """Each group must be in the journal's tables before the next is asked for."""
        known = self._redactor.known
        for group in _independent(harvests, group_rows):
            known.refresh()
            ids = [call["id"] for event, _ in group for call in event.facts.get("calls", ()) if "id" in call]
            self._known_calls = imports.calls_by_id(self._reader, ids)
            news = [_Found(new, harvest) for event, harvest in group if (new := self._news(event, harvest))]
            for event, harvest in news:
                if event.type != READ and harvest.edition != known.edition:
                    self._mask_what_was_learnt_since(event)
            yield [event for event, _ in news]

    def _news(self, event: NewEvent, harvest: Harvest) -> NewEvent | None:
        if event.type == READ:
            return event
        call = call_of(event)
        if row := self._known(event, call):
            return self._answer(event, call, row) if row.awaits_answer and "response" in call else None
        if call["stage"] == "answer":
            return None
        if "fingerprint" in call:
            return None if self._was_hooked_call(event, call, harvest) else event
        return None if event.type == PROMPT and self._was_hooked(event, call, harvest) else event

    def _was_hooked(self, event: NewEvent, prompt: CallFact, harvest: Harvest) -> bool:
        """It is noted, for knowing a fork's copy."""
        uuid, session, id = prompt["uuid"], event.facts["session"], event.facts.get("prompt_id")
        if self._is_noted(uuid):
            return True
        if imports.was_hooked(self._reader, session, id):
            self._note(harvest, uuid)
            return True
        text = prompt["request"]["chars"], event.contents[0].data
        alike = imports.unpaired_hooked_prompts(self._reader, session, id, *text)
        hooked = [each for each in alike if each.id not in self._noted]
        if not hooked or _are_for_its_repeats(hooked, event, harvest):
            return False
        self._note(harvest, uuid, hooked[0].id)
        return True

    def _was_hooked_call(self, event: NewEvent, call: CallFact, harvest: Harvest) -> bool:
        """For clients that tell hooks no ids. Each hooked row stands for one call with its input, and no more."""
        session = event.facts["session"]
        if self._is_noted(theirs := f"{session}:{call.get('id')}"):
            return True
        if not self._unpaired or self._unpaired.harvest is not harvest:
            self._unpaired = _Unpaired(harvest, imports.unpaired_hooked_calls(self._reader, session))
        if ours := next((id for id in self._unpaired.like(call) if id not in self._noted), None):
            self._note(harvest, theirs, ours)
        return ours is not None

    def _is_noted(self, id: str) -> bool:
        return id in self._noted or imports.is_recorded(self._reader, id)

    def _note(self, harvest: Harvest, *ids: str) -> None:
        """In the harvest's last reading."""
        self._noted.update(ids)
        harvest.readings[-1].facts["reading"].setdefault("recorded_prompts", []).extend(ids)

    def _known(self, event: NewEvent, call: CallFact) -> imports.KnownRow | None:
        if "id" in call:
            return self._known_calls.get(call["id"])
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
                marks.learn(None, response, has_failed=is_setback(answer["status"]))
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


def _are_for_its_repeats(hooked: list[imports.HookedPrompt], prompt: NewEvent, harvest: Harvest) -> bool:
    """Where a text was typed more often than hooks saw it, the times tell which of them had none."""
    later = (each for each in harvest.calls if each.type == PROMPT and each.time_us > prompt.time_us)
    repeats = [each.time_us for each in later if each.contents and each.contents[0].data == prompt.contents[0].data]
    first = hooked[0].time_us
    return len(repeats) >= len(hooked) and abs(repeats[0] - first) < abs(prompt.time_us - first)


def _independent(harvests: Iterable[Harvest], group_rows: int) -> Iterator[list[_Found]]:
    """What repeats a prompt or call of its group, or may answer one, opens the next."""
    group: list[_Found] = []
    ids: set[str | None] = {None}
    rows = 0
    for harvest in harvests:
        for event in (*harvest.calls, *harvest.readings):
            own_ids = {call.get("id") or call.get("uuid") for call in event.facts.get("calls", ())}
            if group and (rows >= group_rows or not ids.isdisjoint(own_ids)):
                yield group
                group, ids, rows = [], {None}, 0
            group.append(_Found(event, harvest))
            ids |= own_ids
            rows += 1 + len(event.facts.get("reading", {}).get("responses", ()))
    if group:
        yield group
