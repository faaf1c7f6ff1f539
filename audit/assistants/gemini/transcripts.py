"""Gemini CLI's session files: where they are, and what a piece of one holds. The format is internal."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from audit.assistants.gemini.folder import gemini_folder
from audit.assistants.gemini.tools import action_of, folder_of, has_failed, is_in_background
from audit.assistants.hook_payloads import fields_of, identifier, status_of
from audit.assistants.ledger import Ledger, tokens
from audit.assistants.lines import Count, Id, begins_with, first_line, text_in, time_in, transcripts_below
from audit.model.assistant import Env
from audit.model.call import Call
from audit.model.payloads import text_of
from audit.model.record import MAX_PATH_CHARS, Payload, Piece, Stretch
from audit.system.text_files import read_text
from storage.call_facts import Status
from storage.usage_facts import Response

_CHANGES, _NOTICES = ("$set", "$patch", "$rewindTo", "projectHash"), ("info", "error", "warning")
_NO_PROMPTS = ("<session_context>", "<hook_context>")
_REFUSALS = ("Tool execution blocked", "Tool execution denied", "Tool execution for", "[Operation Cancelled]")


class _Tokens(Struct):
    input: Count = 0
    cached: Count = 0
    output: Count = 0
    thoughts: Count = 0


class _ToolCall(Struct, rename="camel"):
    id: Id = None
    name: Id = None
    args: Any = None
    status: str = ""
    timestamp: str | None = None
    result: Any = None
    result_display: Any = None


class _Message(Struct, rename="camel"):
    id: Id = None
    model: Id = None
    content: Any = None
    tokens: _Tokens | None = None
    tool_calls: list[_ToolCall] | None = None


def folder(env: Env) -> Path:
    return gemini_folder(env)


def found_in(folder: Path | None) -> Iterator[str]:
    return (
        path for path in transcripts_below(folder or gemini_folder() / "tmp") if begins_with(path, b'"projectHash"')
    )


def with_subagents(paths: Iterable[str]) -> Iterator[str]:
    """Theirs lie in a folder with the session's id, of which a file's name has the start."""
    for path in (Path(os.path.realpath(path)) for path in paths):
        yield str(path)
        yield from map(str, path.parent.glob(f"{path.stem[-8:]}*/*.jsonl"))


def main_of(path: str) -> str | None:
    return path if os.path.basename(path).startswith("session-") else None


def read(file: BinaryIO, piece: Piece, since_us: int, *, with_calls: bool) -> Stretch:
    ledger, header, path = Ledger(piece, since_us, action_of), first_line(file), Path(piece.path)
    ledger.session = identifier(header, "sessionId") or ascii(path.stem)
    if header.get("kind") == "subagent":
        ledger.session, ledger.agent = os.fsencode(path.parent.name).decode(errors="replace"), ledger.session
    roots = (read_text(str(parent / ".project_root"), MAX_PATH_CHARS) for parent in path.parents[1:3])
    ledger.cwd = ledger.project = next((root.strip() for root in roots if root), None)
    file.seek(piece.start)
    ledger.read(file, lambda line: _take(ledger, line))
    return ledger.stretch(with_calls=with_calls)


def usage_beside(call: Call, env: Env) -> list[Response]:
    return []


def memory_folders(project: Path, env: Env, transcripts: Sequence[str]) -> list[Path]:
    beside_chats = (Path(path).parent.parent / "memory" for path in transcripts[:1])
    return [*beside_chats, gemini_folder(env) / "tmp" / project.name / "memory"]


def _take(ledger: Ledger, line: Payload) -> bool:
    if line.get("type") == "user":
        message = msgspec.convert(line, _Message)
        parts = message.content if isinstance(message.content, list) else [message.content]
        text = text_in(parts[:1])  # the others are files that it names, and what hooks have added
        ledger.prompt(message.id, "" if text.startswith(_NO_PROMPTS) else text)
    elif line.get("type") == "gemini":
        _take_reply(ledger, msgspec.convert(line, _Message))
    else:
        return line.get("type") in _NOTICES or any(key in line for key in _CHANGES)
    return True


def _take_reply(ledger: Ledger, reply: _Message) -> None:
    """It is written again as its calls go on. They are taken once they have ended, when no hook is still to come."""
    if used := reply.tokens:
        counted = tokens(sent=used.input, cached=used.cached, output=(used.output or 0) + (used.thoughts or 0))
        ledger.count(reply.id or f"{ledger.session}:{ledger.time_us}", reply.model, counted)
    ledger.says("" if reply.tool_calls else text_in(reply.content))
    asked_us = ledger.time_us
    for call in reply.tool_calls or ():
        if call.id and call.name and call.status in ("success", "error", "cancelled"):
            cwd = ledger.project and folder_of(call.name, fields_of(call.args), ledger.project)
            ledger.call(call.id, call.name, call.args, cwd, asked_us)
            ledger.time_us = time_in(call.timestamp) if call.timestamp else asked_us
            ledger.answer(call.id, *_outcome(call))


def _outcome(call: _ToolCall) -> tuple[Status, Payload]:
    """With the response as a hook gets it."""
    part = fields_of(call.result[0] if isinstance(call.result, list) and call.result else call.result)
    told = fields_of(fields_of(part.get("functionResponse")).get("response"))
    response = {"llmContent": told.get("output") or told.get("error"), "returnDisplay": call.result_display}
    if call.status == "cancelled" or (text_of(told, "error") or "").startswith(_REFUSALS):
        return "rejected", response
    is_failure = call.status == "error" or has_failed(call.name or "", response)
    is_told = not is_in_background(call.name, fields_of(call.args), response)
    return status_of(has_failed=is_failure, is_told=is_told), response
