"""The prompts and tool calls in a transcript's lines."""

from collections import deque
from typing import Any

from audit.assistants.claude.tools import action_of
from audit.assistants.claude.transcript_lines import SYNTHETIC, Block, Said
from audit.model.payloads import text_of
from audit.model.record import SETTLED_AFTER_US, Entry, Payload, Report
from storage.call_facts import Status, tool_response
from storage.clock import now_us

_MOST_OPEN_PROMPTS = 20  # each gets its own copy of the answer
_INTERRUPTION = "[Request interrupted by user"
_NO_PROMPTS = ("<command-", "<local-command-", "<bash-", _INTERRUPTION)
_REFUSALS = ("<tool_use_error>", "The user doesn't want to", "Permission to use ", "PreToolUse:", _INTERRUPTION)


class CallReader:
    def __init__(self) -> None:
        self._settled_us = now_us() - SETTLED_AFTER_US
        self._entries: list[Entry] = []
        self._calls: dict[str, Entry] = {}
        self._prompts: deque[Entry] = deque(maxlen=_MOST_OPEN_PROMPTS)  # those that the next closing message answers
        self._closing: list[Said] = []  # the lines of the assistant's last message, unless it calls a tool

    def take(self, said: Said) -> None:
        line, blocks = said.line, said.message.blocks()
        if line.type == "assistant":
            self._take_response(said, blocks)
        elif line.type == "cost-state":
            self._give_up()
        elif results := [block for block in blocks if block.type == "tool_result"]:
            for result in results:
                self._take_result(said, result, line.tool_use_result if len(results) == 1 else None)
        elif line.type == "user" and blocks and not (line.agent or line.is_meta or line.is_compact_summary):
            self._take_text(said, _text(blocks))

    def entries(self) -> list[Entry]:
        for last in self._closing[-1:]:
            if _text(last.message.blocks()) and (last.message.stop_reason or last.time_us < self._settled_us):
                self._end_turn()
        return self._entries

    def _take_text(self, said: Said, text: str) -> None:
        if text.startswith(_INTERRUPTION):
            self._closing = []
            self._give_up()
        self._end_turn()
        if not text.lstrip().startswith(_NO_PROMPTS):
            entry = self._request(said, Report(stage="request", status="pending", given=text))
            entry.uuid = said.line.uuid or f"{said.session}:{said.time_us}"
            entry.prompt_id = said.line.turn_prompt_id or said.line.prompt_id
            self._prompts.append(entry)

    def _take_response(self, said: Said, blocks: list[Block]) -> None:
        line, message = said.line, said.message
        uses = [block for block in blocks if block.type == "tool_use"]
        for use in uses:
            self._take_use(said, use)
        if line.agent or (message.model == SYNTHETIC and not line.is_api_error_message):
            return
        for prompt in self._prompts:
            prompt.session = line.copied_from or prompt.session
        if uses or message.stop_reason == "tool_use":
            self._closing = []
        elif self._closing and self._closing[-1].message.id == message.id:
            self._closing.append(said)
        else:
            self._closing = [said]

    def _take_use(self, said: Said, use: Block) -> None:
        if use.id and use.name and use.id not in self._calls:
            action = action_of(use.name, use.input, said.line.cwd or "/")
            report = Report(stage="request", status="pending", tool=use.name, id=use.id, given=use.input, action=action)
            self._calls[use.id] = self._request(said, report)

    def _take_result(self, said: Said, result: Block, details: Any) -> None:
        if not (id := result.tool_use_id):
            return
        if id not in self._calls:
            self._calls[id] = self._lone_answer(said, id)
        entry, report = self._calls[id], self._calls[id].report
        if report.response is not None:
            return
        if not result.is_error:
            result.content = result.content if details is None else details  # lets go of what may be a huge copy
            if report.action.kind == "edit":
                report.action = action_of(report.tool or "", report.given, entry.cwd or "/", result.content)
            _answer(entry, said, "completed", tool_response(result.content))
            return
        error = _error_text(result.content)
        if said.line.tool_denial_kind or (isinstance(error, str) and error.startswith(_REFUSALS)):
            _answer(entry, said, "rejected", tool_response(error))
        else:
            _answer(entry, said, "failed", {"error": error})

    def _end_turn(self) -> None:
        if not self._closing:
            return
        last = self._closing[-1]
        text = _text([block for said in self._closing for block in said.message.blocks()])
        status: Status = "failed" if last.line.is_api_error_message else "completed"
        for prompt in self._prompts or [self._lone_answer(last, None)]:
            _answer(prompt, last, status, {"last_assistant_message": text})
        self._prompts.clear()
        self._closing = []

    def _give_up(self) -> None:
        self._end_turn()
        for prompt in self._prompts:
            prompt.report.status = "abandoned"
        self._prompts.clear()

    def _request(self, said: Said, report: Report) -> Entry:
        line = said.line
        if said.time_us < self._settled_us:
            report.status = "abandoned"
        session = line.copied_from or said.session
        self._entries.append(
            Entry(report=report, session=session, time_us=said.time_us, agent=line.agent, cwd=line.cwd)
        )
        return self._entries[-1]

    def _lone_answer(self, said: Said, id: str | None) -> Entry:
        report = Report(stage="answer", status="pending", id=id)
        self._entries.append(Entry(report=report, session=said.session, time_us=said.time_us))
        return self._entries[-1]


def _answer(entry: Entry, said: Said, status: Status, response: Payload) -> None:
    entry.report.status, entry.report.response = status, response
    if entry.report.stage == "request":
        entry.report.stage, entry.answered_us = "whole", said.time_us


def _text(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text")


def _error_text(content: Any) -> Any:
    is_text = isinstance(content, list) and all(isinstance(each, dict) and text_of(each, "text") for each in content)
    return "\n".join(each["text"] for each in content) if is_text else content
