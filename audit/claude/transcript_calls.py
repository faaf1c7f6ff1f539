"""The prompts and tool calls in a transcript's lines, as events like those that the hooks record."""

from collections import deque
from hashlib import sha256
from typing import Any

from audit.claude.events import MAX_PATH_CHARS, attach, prompt_request, tool_request, without_secret_file
from audit.claude.message import EDITING_TOOLS, text_of
from audit.claude.transcript import SYNTHETIC, Block, Said
from audit.redact.redactor import Redactor
from storage.clock import now_us
from storage.event import NewEvent, origin
from storage.projections.calls import CallFact, Status
from storage.projections.workflow import ids_of

PROMPT, CALL = "ImportedPrompt", "ImportedCall"
SETTLED_AFTER_US = 3600 * 10**6  # what has had no answer for this long is abandoned, until one comes

_MOST_OPEN_PROMPTS = 20  # each gets its own copy of the answer
_INTERRUPTION = "[Request interrupted by user"
_NO_PROMPTS = ("<command-", "<local-command-", "<bash-", _INTERRUPTION)
_REFUSALS = ("<tool_use_error>", "The user doesn't want to", "Permission to use ", "PreToolUse:", _INTERRUPTION)


def imported(type: str, session: str, time_us: int, call: CallFact) -> NewEvent:
    """Its id begins with its time, so that an import fills the index of ids in order."""
    source = f"{type} {call['stage']} {call['status']} {call.get('id') or call.get('uuid')} {session}"
    event_id = f"{time_us:014x}{sha256(source.encode()).hexdigest()[:18]}"
    facts = {**origin(), "source": "import", "session": session, "calls": [call]}
    return NewEvent(type, facts, event_id=event_id, time_us=time_us)


def call_of(event: NewEvent) -> CallFact:
    call: CallFact = event.facts["calls"][0]
    return call


class CallReader:
    """An answer whose request came before these lines gets an event of its own, with the stage `answer`."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._settled_us = now_us() - SETTLED_AFTER_US
        self._events: list[NewEvent] = []
        self._calls: dict[str, NewEvent] = {}
        self._prompts: deque[NewEvent] = deque(maxlen=_MOST_OPEN_PROMPTS)  # those that the next closing message answers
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

    def events(self) -> list[NewEvent]:
        for last in self._closing[-1:]:
            if _text(last.message.blocks()) and (last.message.stop_reason or last.time_us < self._settled_us):
                self._end_turn()
        return self._events

    def _take_text(self, said: Said, text: str) -> None:
        if text.startswith(_INTERRUPTION):
            self._closing = []
            self._give_up()
        self._end_turn()
        if not text.lstrip().startswith(_NO_PROMPTS):
            line = said.line
            call = CallFact(stage="request", status="pending", uuid=line.uuid or f"{said.session}:{said.time_us}")
            self._prompts.append(event := self._request(PROMPT, said, call))
            call["request"] = attach(event, prompt_request(self._redactor.text(text)))
            if prompt_id := line.turn_prompt_id or line.prompt_id:
                event.facts["prompt_id"] = prompt_id

    def _take_response(self, said: Said, blocks: list[Block]) -> None:
        line, message = said.line, said.message
        uses = [block for block in blocks if block.type == "tool_use"]
        for use in uses:
            self._take_use(said, use)
        if line.agent or (message.model == SYNTHETIC and not line.is_api_error_message):
            return
        for prompt in self._prompts if line.copied_from else ():
            prompt.facts["session"] = line.copied_from
        if uses or message.stop_reason == "tool_use":
            self._closing = []
        elif self._closing and self._closing[-1].message.id == message.id:
            self._closing.append(said)
        else:
            self._closing = [said]

    def _take_use(self, said: Said, use: Block) -> None:
        if not use.id or not use.name or use.id in self._calls:
            return
        tool, given = self._redactor.text(use.name), self._redactor.value(use.input)
        call = CallFact(stage="request", status="pending", tool=tool, id=use.id)
        self._calls[use.id] = event = self._request(CALL, said, call)
        call["request"] = attach(event, tool_request(tool, given))
        if ids := ids_of(given):
            call["ids"] = ids
        is_edit = tool in EDITING_TOOLS and isinstance(given, dict)
        if is_edit and (path := text_of(given, "file_path") or text_of(given, "notebook_path")):
            call["path"] = path[:MAX_PATH_CHARS]

    def _take_result(self, said: Said, result: Block, details: Any) -> None:
        if not (id := result.tool_use_id):
            return
        if id not in self._calls:
            self._calls[id] = self._lone_answer(CALL, said, CallFact(stage="answer", status="pending", id=id))
        if "response" in call_of(self._calls[id]):
            return
        if not result.is_error:
            result.content = result.content if details is None else details  # lets go of what may be a huge copy
            self._answer(self._calls[id], said, "completed", {"tool_response": result.content})
            return
        error = _error_text(result.content)
        if said.line.tool_denial_kind or (isinstance(error, str) and error.startswith(_REFUSALS)):
            self._answer(self._calls[id], said, "rejected", {"tool_response": error})
        else:
            self._answer(self._calls[id], said, "failed", {"error": error})

    def _end_turn(self) -> None:
        if not self._closing:
            return
        last = self._closing[-1]
        text = _text([block for said in self._closing for block in said.message.blocks()])
        status: Status = "failed" if last.line.is_api_error_message else "completed"
        for prompt in self._prompts or [self._lone_answer(PROMPT, last, CallFact(stage="answer", status="pending"))]:
            self._answer(prompt, last, status, {"last_assistant_message": text})
        self._prompts.clear()
        self._closing = []

    def _give_up(self) -> None:
        self._end_turn()
        for prompt in self._prompts:
            call_of(prompt)["status"] = "abandoned"
        self._prompts.clear()

    def _request(self, type: str, said: Said, call: CallFact) -> NewEvent:
        line = said.line
        event = imported(type, line.copied_from or said.session, said.time_us, call)
        if said.time_us < self._settled_us:
            call["status"] = "abandoned"
        if line.agent:
            event.facts["agent"] = line.agent
        if line.cwd:
            event.facts["cwd"] = self._redactor.text(line.cwd)[:MAX_PATH_CHARS]
        self._events.append(event)
        return event

    def _lone_answer(self, type: str, said: Said, call: CallFact) -> NewEvent:
        self._events.append(event := imported(type, said.session, said.time_us, call))
        return event

    def _answer(self, event: NewEvent, said: Said, status: Status, response: dict[str, Any]) -> None:
        call = call_of(event)
        call["status"], call["response"] = status, attach(event, self._redactor.value(without_secret_file(response)))
        if call["stage"] == "request":
            call["stage"], call["answered_us"] = "whole", said.time_us


def _text(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text")


def _error_text(content: Any) -> Any:
    is_text = isinstance(content, list) and all(isinstance(each, dict) and text_of(each, "text") for each in content)
    return "\n".join(each["text"] for each in content) if is_text else content
