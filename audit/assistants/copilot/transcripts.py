"""Copilot CLI's session files: where they are, and what a piece of one holds. The format is internal."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from audit.assistants.copilot.folder import copilot_folder
from audit.assistants.copilot.tools import HOOKS_NAMES, action_of, has_failed, is_outcome_told
from audit.assistants.copilot.usage import Usage, in_database
from audit.assistants.hook_payloads import fields_of, identifier, status_of
from audit.assistants.ledger import Ledger
from audit.assistants.lines import Id, begins_with, first_line, text_in, transcripts_below
from audit.model.assistant import Env
from audit.model.call import Call
from audit.model.payloads import text_of
from audit.model.record import Payload, Piece, Stretch
from storage.usage_facts import Response, Total

_HOOKS_DELAY_US = 60 * 10**6  # other hooks may run before ours
_OF_NO_USE = frozenset(
    """session.start session.model_change session.mode_changed session.info session.warning session.error
    session.truncation session.compaction_start session.plan_changed session.task_complete session.handoff
    session.usage_checkpoint session.permissions_changed session.workspace_file_changed system.message
    system.notification hook.start hook.end assistant.turn_start assistant.turn_end assistant.reasoning skill.invoked
    permission.requested permission.completed tool.user_requested subagent.started subagent.configured
    subagent.completed subagent.failed subagent.selected subagent.deselected""".split()
)


class _Metrics(Struct):
    usage: Usage


class _Data(Struct, rename="camel"):
    """Of all the events that are read."""

    content: Any = None
    message_id: Id = None
    tool_requests: list[Any] | None = None
    tool_call_id: Id = None
    tool_name: Id = None
    arguments: Any = None
    success: bool | None = None
    shell_execution: Any = None
    result: Any = None
    error: Any = None
    usage: Usage | None = None
    compaction_tokens_used: Usage | None = None
    model_metrics: dict[str, _Metrics] | None = None
    context: Any = None
    cwd: str | None = None


def folder(env: Env) -> Path:
    return copilot_folder(env)


def found_in(folder: Path | None) -> Iterator[str]:
    paths = transcripts_below(folder or copilot_folder() / "session-state")
    return (path for path in paths if begins_with(path, rb'"type": ?"session\.start"'))


def with_subagents(paths: Iterable[str]) -> Iterator[str]:
    """Subagents write to their session's file."""
    return map(os.path.realpath, paths)


def main_of(path: str) -> str | None:
    return path


def read(file: BinaryIO, piece: Piece, since_us: int, *, with_calls: bool) -> Stretch:
    """A call is written down ahead of its hook. Until that has come, an import would give it a second row."""
    ledger = _ledger_of(file, piece, since_us)
    if with_calls and piece.is_last and (end := ledger.start_of_fresh_calls(_HOOKS_DELAY_US)):
        file.seek(0)
        ledger = _ledger_of(file, piece._replace(end=end), since_us)
    return ledger.stretch(with_calls=with_calls)


def _ledger_of(file: BinaryIO, piece: Piece, since_us: int) -> Ledger:
    ledger, start = Ledger(piece, since_us, action_of), fields_of(first_line(file).get("data"))
    ledger.session = identifier(start, "sessionId") or ascii(Path(piece.path).parent.name)
    ledger.cwd = ledger.project = text_of(fields_of(start.get("context")), "cwd")
    file.seek(piece.start)
    ledger.read(file, _Events(ledger, piece).take)
    return ledger


def usage_beside(call: Call, env: Env) -> list[Response]:
    return in_database(copilot_folder(env), call.session or "")


def memory_folders(project: Path, env: Env, transcripts: Sequence[str]) -> list[Path]:
    return [copilot_folder(env) / "memory"]


class _Events:
    def __init__(self, ledger: Ledger, piece: Piece) -> None:
        self._ledger, self._folder = ledger, Path(piece.path).parent.parent.parent
        self._may_lack_records = not piece.start  # earlier releases wrote only a total at their end
        self._readers: dict[str, Callable[[_Data], None]] = {
            "user.message": lambda data: ledger.prompt(data.message_id, text_in(data.content)),
            "assistant.message": lambda data: ledger.says("" if data.tool_requests else text_in(data.content)),
            "abort": lambda _: ledger.give_up(),
            "tool.execution_start": self._start,
            "tool.execution_complete": self._complete,
            "session.resume": self._move,
            "session.context_changed": self._move,
            "session.usage_record": self._usage,
            "session.compaction_complete": self._compaction,
            "session.shutdown": self._shutdown,
        }

    def take(self, line: Payload) -> bool:
        if (type := text_of(line, "type")) not in self._readers:
            return type in _OF_NO_USE
        self._ledger.agent = identifier(line, "agentId")
        self._readers[type](msgspec.convert(line.get("data", {}), _Data))
        return True

    def _move(self, data: _Data) -> None:
        self._ledger.cwd = data.cwd or text_of(fields_of(data.context), "cwd") or self._ledger.cwd

    def _start(self, data: _Data) -> None:
        if data.tool_call_id and data.tool_name:
            self._ledger.call(data.tool_call_id, HOOKS_NAMES.get(data.tool_name, data.tool_name), data.arguments)

    def _complete(self, data: _Data) -> None:
        if not (id := data.tool_call_id):
            return
        if not data.success:
            is_refused = fields_of(data.error).get("code") in ("denied", "rejected")
            self._ledger.answer(id, "rejected" if is_refused else "failed", data.error)
            return
        response = {"result_type": "success", "text_result_for_llm": fields_of(data.result).get("content")}
        tool, code = self._ledger.tool_of(id), fields_of(data.shell_execution).get("exitCode")
        is_told = code is not None or is_outcome_told(tool, response)
        self._ledger.answer(
            id, status_of(has_failed=bool(code) or has_failed(tool, response), is_told=is_told), response
        )

    def _usage(self, data: _Data) -> None:
        self._may_lack_records = False
        self._count(data.usage)

    def _compaction(self, data: _Data) -> None:
        """The event sums up requests that the database has one by one."""
        responses = in_database(self._folder, self._ledger.session)
        for response in responses:
            self._ledger.add_response(response)
        self._count(None if responses else data.compaction_tokens_used)

    def _shutdown(self, data: _Data) -> None:
        if self._may_lack_records and data.model_metrics:
            models = {model[:255]: metrics.usage.counted() for model, metrics in data.model_metrics.items()}
            self._ledger.totals.append(Total(self._ledger.time_us, models))

    def _count(self, usage: Usage | None) -> None:
        ledger = self._ledger
        if usage:
            ledger.add_response(usage.response(ledger.session, ledger.agent, ledger.time_us))
