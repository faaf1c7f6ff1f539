"""Collects the prompts, calls and usage that a reader finds in a piece of one session's transcript."""

from collections import deque
from collections.abc import Callable
from typing import Any, BinaryIO

from msgspec.structs import asdict

from audit.assistants.hook_payloads import is_our_hold
from audit.assistants.lines import MAX_LINE_BYTES, decoded, shortened, time_in
from audit.model.actions import Action
from audit.model.payloads import skip_line, text_of
from audit.model.record import SETTLED_AFTER_US, Entry, Payload, Piece, Report, Stretch
from storage.call_facts import Status, tool_response
from storage.clock import now_us
from storage.usage_facts import Reading, Response, Tokens, Total

_MOST_OPEN_PROMPTS = 20  # each gets its own copy of the answer

Take = Callable[[Payload], bool]  # false for a line of an unknown type; raises `ValueError` for a malformed one


class Ledger:
    def __init__(self, piece: Piece, since_us: int, action_of: Callable[[str, Any, str], Action]) -> None:
        self._piece, self._since_us, self._action_of = piece, since_us, action_of
        self.session = ""
        self.agent: str | None = None  # this and the next two are those of the current line
        self.cwd: str | None = None
        self.time_us = piece.modified_us
        self.project: str | None = None
        self.totals: list[Total] = []
        self._responses: dict[str, Response] = {}
        self._entries: list[Entry] = []
        self._calls: dict[str, Entry] = {}
        self._offsets_of_calls: dict[str, int] = {}
        self._prompts: deque[Entry] = deque(maxlen=_MOST_OPEN_PROMPTS)
        self._closing: tuple[str, int] | None = None
        self._settled_us = now_us() - SETTLED_AFTER_US
        self._offset, self._skipped, self._unknown = piece.start, 0, 0

    def read(self, file: BinaryIO, take: Take, end: float | None = None) -> None:
        """From where the file stands. An unfinished last line is left for the next read."""
        while self._offset < (end or self._piece.end) and (data := file.readline(MAX_LINE_BYTES)):
            is_whole = data.endswith(b"\n") or (len(data) == MAX_LINE_BYTES and skip_line(file))
            try:
                self._take(data, take)
            except (ValueError, OverflowError, RecursionError):
                if not is_whole:
                    return
                self._skipped += 1
            self._offset = file.tell()

    def stretch(self, *, with_calls: bool) -> Stretch:
        self.end_turn()
        responses = [each for each in self._responses.values() if each.time_us >= self._since_us]
        return Stretch(
            offset=self._offset,
            session=self.session,
            folders={self.session: self.project} if self.project else {},
            entries=[each for each in self._entries if each.time_us >= self._since_us] if with_calls else [],
            readings={self.session: Reading(responses, [] if self._since_us else self.totals)},
            skipped_lines=self._skipped,
            unknown_lines=self._unknown,
        )

    def count(self, id: str, model: str | None, used: Tokens) -> None:
        self.add_response(response_of(id, model, self.time_us, self.agent, used))

    def has_response(self, id: str) -> bool:
        return id in self._responses

    def add_response(self, response: Response) -> None:
        self._responses[response.id] = response

    def prompt(self, uuid: str | None, text: str, prompt_id: str | None = None) -> None:
        if self.agent or not text or is_our_hold(text):
            return
        self.end_turn()
        entry = self._request(Report(stage="request", status="pending", given=text), self.cwd)
        entry.uuid, entry.prompt_id = uuid or f"{self.session}:{self.time_us}", prompt_id
        self._prompts.append(entry)

    def says(self, text: str) -> None:
        """It closes the turn, unless a call follows."""
        if not self.agent:
            self._closing = (text, self.time_us) if text else None

    def end_turn(self) -> None:
        if not self._closing:
            return
        text, time_us = self._closing
        for prompt in self._prompts or [self._lone_answer(None, time_us)]:
            _answer(prompt, time_us, "completed", {"last_assistant_message": text})
        self._prompts.clear()
        self._closing = None

    def give_up(self) -> None:
        self._closing = None
        while self._prompts:
            self._prompts.pop().report.status = "abandoned"

    def call(self, id: str, tool: str, given: Any, cwd: str | None = None, time_us: int | None = None) -> None:
        self.says("")
        if id not in self._calls:
            action = self._action_of(tool, given, cwd or self.cwd or "/")
            report = Report(stage="request", status="pending", tool=tool, id=id, given=given, action=action)
            self._calls[id] = self._request(report, cwd or self.cwd, time_us)
            self._offsets_of_calls[id] = self._offset

    def start_of_fresh_calls(self, age_us: int) -> int | None:
        """The offset of the first call that has no answer and is no older."""
        now = now_us()
        unanswered = (id for id, entry in self._calls.items() if entry.report.response is None)
        fresh = (id for id in unanswered if abs(now - self._calls[id].time_us) < age_us)
        return min((self._offsets_of_calls[id] for id in fresh), default=None)

    def tool_of(self, id: str) -> str | None:
        return self._calls[id].report.tool if id in self._calls else None

    def answer(self, id: str, status: Status, response: Any, ms: int | None = None) -> None:
        """The first one counts. Its call may lie before the piece."""
        if id not in self._calls:
            self._calls[id] = self._lone_answer(id, self.time_us)
        if (entry := self._calls[id]).report.response is None:
            entry.report.tool_ms = ms
            _answer(entry, max(self.time_us, entry.time_us), status, tool_response(response))

    def _take(self, data: bytes, take: Take) -> None:
        if data.isspace():
            return
        line = decoded(shortened(data))
        if time := text_of(line, "timestamp"):
            self.time_us = time_in(time)
        if not take(line):
            self._unknown += 1

    def _request(self, report: Report, cwd: str | None, time_us: int | None = None) -> Entry:
        if self.time_us < self._settled_us:
            report.status = "abandoned"
        entry = Entry(report=report, session=self.session, time_us=time_us or self.time_us, agent=self.agent, cwd=cwd)
        self._entries.append(entry)
        return entry

    def _lone_answer(self, id: str | None, time_us: int) -> Entry:
        report = Report(stage="answer", status="pending", id=id)
        self._entries.append(Entry(report=report, session=self.session, time_us=time_us))
        return self._entries[-1]


def response_of(id: str, model: str | None, time_us: int, agent: str | None, used: Tokens) -> Response:
    return Response(id=id, time_us=time_us, model=model or "(unknown)", agent=agent, **asdict(used))


def tokens(*, sent: int | None, cached: int | None, output: int | None, written: int | None = 0) -> Tokens:
    """`sent` includes what was read from the cache or written to it."""
    fresh = max(0, (sent or 0) - (cached or 0) - (written or 0))
    return Tokens(input=fresh, output=output or 0, cache_write=written or 0, cache_read=cached or 0)


def _answer(entry: Entry, time_us: int, status: Status, response: Payload) -> None:
    entry.report.status, entry.report.response = status, response
    if entry.report.stage == "request":
        entry.report.stage, entry.answered_us = "whole", time_us
