"""The lines of Claude Code's transcripts. The format is internal, so most of it is optional."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, BinaryIO, Literal

import msgspec
from msgspec import Meta, Struct

from audit.assistants.lines import MAX_LINE_BYTES, Count, Id, shortened, time_in, whole
from audit.model.payloads import parse_payload, skip_line

SYNTHETIC = "<synthetic>"  # the model of a message that the client wrote itself

_READ_TYPES = ("user", "assistant", "progress", "cost-state")
_TIMESTAMP, _LOOK_BACK_BYTES = rb'"timestamp": ?"([^"]{10,40})"', 1 << 16


class CacheCreation(Struct):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0


class ServerToolUse(Struct):
    web_search_requests: Count = 0


class Usage(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation: CacheCreation | None = None
    server_tool_use: ServerToolUse | None = None
    speed: Id = None
    iterations: "list[Usage] | None" = None
    type: Id = None  # this and the model only in an iteration
    model: Id = None


class ModelUsage(Struct, rename="camel"):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    web_search_requests: Count = 0


class Block(Struct):
    type: str = ""
    text: str = ""
    id: Id = None
    name: Id = None
    input: Any = None
    tool_use_id: Id = None
    content: Any = None
    is_error: bool | None = None


class Message(Struct):
    id: Id = None
    model: Id = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Usage | None = None

    def blocks(self) -> list[Block]:
        return [Block("text", self.content)] if isinstance(self.content, str) else self.content or []


class Progress(Struct, rename="camel"):
    message: "Line | str | None" = None
    agent_id: Id = None


class ForkedFrom(Struct, rename="camel"):
    session_id: Id = None


class Line(Struct, rename="camel"):
    type: str = ""
    uuid: Id = None
    timestamp: str | None = None
    session_id: Id = None
    cwd: str | None = None
    agent_id: Id = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    prompt_id: Id = None
    turn_prompt_id: Id = None  # a fork gives its copies a new `promptId`, but leaves this
    request_id: Id = None
    request_session_id: Id = None
    forked_from: ForkedFrom | None = None
    message: Message | str | None = None
    tool_use_result: Any = None
    tool_denial_kind: Any = None
    data: Progress | str | None = None
    model_usage: dict[Annotated[str, Meta(max_length=255)], ModelUsage] | None = None
    start_time: Annotated[int, Meta(ge=0, lt=10**15)] | None = None

    @property
    def agent(self) -> str | None:
        return self.agent_id or ("sidechain" if self.is_sidechain else None)

    @property
    def copied_from(self) -> str | None:
        return self.request_session_id or (self.forked_from.session_id if self.forked_from else None)


class Said(Struct):
    """A line, with what only the lines around it may say."""

    line: Line
    message: Message
    session: str
    time_us: int


class Lines:
    """The lines that begin between two offsets of a file. An unfinished last line is left for the next read."""

    def __init__(self, file: BinaryIO, start: int, end: int, session: str, time_us: int) -> None:
        self._file, self._end = file, end
        self.offset = start
        self.session, self.time_us = session, time_us  # the latest that a line has named
        self.skipped_lines = 0
        self.folders: dict[str, str] = {}  # where each session was first seen to work

    def __iter__(self) -> Iterator[Said]:
        self._look_back()
        while self.offset < self._end and (read := self._next_line()):
            self.offset = self._file.tell()
            if read == "unreadable":
                self.skipped_lines += 1
            try:
                if isinstance(read, Line):
                    yield from self._said(read)
            except (ValueError, OverflowError):
                self.skipped_lines += 1

    def _look_back(self) -> None:
        """A line without a time of its own has that of the one before it, wherever a read begins."""
        start = self._file.seek(max(0, self.offset - _LOOK_BACK_BYTES))
        with suppress(IndexError, ValueError):
            self.time_us = time_in(re.findall(_TIMESTAMP, self._file.read(self.offset - start))[-1].decode())

    def _next_line(self) -> Line | Literal["other", "unreadable"] | None:
        data = self._file.readline(MAX_LINE_BYTES)
        if len(data) == MAX_LINE_BYTES and not data.endswith(b"\n"):
            return "unreadable" if skip_line(self._file) else None
        try:
            return "other" if data.isspace() else _decoded(shortened(data))
        except (ValueError, RecursionError):
            return "unreadable" if data.endswith(b"\n") else None

    def _said(self, line: Line) -> Iterator[Said]:
        if line.timestamp:
            self.time_us = time_in(line.timestamp)
        self.session = line.session_id or self.session
        if line.cwd:
            self.folders.setdefault(self.session, line.cwd)
        if isinstance(line.data, Progress) and isinstance(nested := line.data.message, Line):
            nested.agent_id, nested.is_sidechain, nested.cwd = line.data.agent_id, True, line.cwd
            yield from self._said(nested)
        elif line.type in _READ_TYPES:
            yield Said(
                line, line.message if isinstance(line.message, Message) else Message(), self.session, self.time_us
            )


_decode = msgspec.json.Decoder(Line).decode


def _decoded(data: bytes) -> Line | Literal["other"]:
    try:
        return _decode(data)
    except (ValueError, RecursionError):  # perhaps only half an emoji, or a type of line with other fields
        fields = whole(parse_payload(data))
    return msgspec.convert(fields, Line) if fields.get("type") in _READ_TYPES else "other"
