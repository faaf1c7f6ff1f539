"""The lines of a Codex session file. The format is internal, so most of it is optional."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from audit.assistants.codex.items import Item, is_still_running, outcome_in
from audit.assistants.codex.tools import PATCH, SHELL, TYPING
from audit.assistants.hook_payloads import fields_of
from audit.assistants.ledger import Ledger, tokens
from audit.assistants.lines import Count, Id, decoded, text_in
from audit.model.command import absolute
from audit.model.payloads import text_of
from audit.model.record import Payload
from storage.usage_facts import Tokens

_SHELL_TOOLS, _SCRIPT = ("exec_command", "shell", "shell_command", "container.exec"), "exec"
_VERBS = {"add": "Add", "delete": "Delete"}
_OF_NO_USE = frozenset(
    """world_state compacted inter_agent_communication_metadata message reasoning agent_reasoning task_started
    thread_settings_applied context_compacted compaction web_search_call web_search_end ghost_snapshot
    exec_command_end patch_apply_end mcp_tool_call_end thread_name_updated thread_rolled_back entered_review_mode
    exited_review_mode tool_search_call tool_search_output additional_tools error""".split()
)


class _Usage(Struct):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0

    def counted(self) -> Tokens:
        cached, written = self.cached_input_tokens, self.cache_write_input_tokens
        return tokens(sent=self.input_tokens, cached=cached, written=written, output=self.output_tokens)


class _Counts(Struct):
    total_token_usage: _Usage
    last_token_usage: _Usage


class _Body(Struct):
    """The payloads of all the lines that are read."""

    id: Id = None
    session_id: Id = None
    forked_from_id: Id = None
    subagent_history_start_ordinal: Count = 0
    history_mode: str | None = None
    cwd: str | None = None
    model: Id = None
    turn_id: Id = None
    response_id: Id = None
    usage: _Usage | None = None
    info: _Counts | None = None
    item: Item | None = None
    started_at_ms: int | None = None
    call_id: Id = None
    name: Id = None
    namespace: Id = None
    arguments: Any = None
    input: Any = None
    output: Any = None
    message: Any = None
    last_agent_message: str | None = None


class Rollout:
    def __init__(self, ledger: Ledger, path: str) -> None:
        self._ledger, self._meta = ledger, _Body()
        ledger.session = os.fsencode(os.path.basename(path).partition(".jsonl")[0][-36:]).decode(errors="replace")
        self._model: str | None = None
        self._has_records = False  # of each response; older files have only running totals
        self._scripts: set[str] = set()  # the calls of `exec` whose own calls stand for them
        self._last_prompt: str | None = None
        self._readers: dict[str, Callable[[_Body], None]] = {
            "session_meta": self._session,
            "turn_context": self._turn,
            "token_usage_record": self._usage_record,
            "token_count": self._running_total,
            "item_completed": self._item,
            "function_call": self._call,
            "custom_tool_call": self._call,
            "function_call_output": self._output,
            "custom_tool_call_output": self._output,
            "user_message": lambda body: self._prompt(None, text_in(body.message), None),
            "agent_message": lambda body: ledger.says(text_in(body.message)),
            "task_complete": self._turn_complete,
            "turn_aborted": lambda _: ledger.give_up(),
        }

    def resume(self, first: Payload, earlier: Iterable[bytes]) -> None:
        """Learn what the lines before a piece say about those in it."""
        with suppress(ValueError):
            self._session(msgspec.convert(first.get("payload"), _Body))
        for data in earlier:
            if b'"token_usage_record"' in data[:200]:
                self._has_records = True
                return
            if b'"turn_context"' in data[:200] and (model := re.search(rb'"model": ?"([^"\\]{1,255})"', data)):
                self._model = model[1].decode(errors="replace")

    def take(self, line: Payload) -> bool:
        payload, type, ordinal = fields_of(line.get("payload")), text_of(line, "type"), line.get("ordinal")
        if type in ("event_msg", "response_item"):
            type = text_of(payload, "type")
        if type not in self._readers:
            return type in _OF_NO_USE
        is_the_parents = isinstance(ordinal, int) and ordinal < (self._meta.subagent_history_start_ordinal or 0)
        if not is_the_parents:
            self._readers[type](msgspec.convert(payload, _Body))
        return True

    def _session(self, meta: _Body) -> None:
        if self._meta.id or not meta.id:  # a second one is the parent's
            return
        ledger, self._meta = self._ledger, meta
        ledger.session = meta.session_id or meta.id
        ledger.agent = None if meta.id == ledger.session else meta.id
        ledger.cwd = ledger.project = meta.cwd

    def _turn(self, turn: _Body) -> None:
        self._model, self._ledger.cwd = turn.model or self._model, turn.cwd or self._ledger.cwd

    def _turn_complete(self, turn: _Body) -> None:
        if turn.last_agent_message:
            self._ledger.says(turn.last_agent_message)
        self._ledger.end_turn()
        self._last_prompt = None

    def _usage_record(self, record: _Body) -> None:
        self._has_records = True
        if record.usage:
            id = record.response_id or f"{self._meta.id}:{self._ledger.time_us}"
            self._ledger.count(id, record.model or self._model, record.usage.counted())

    def _running_total(self, count: _Body) -> None:
        """The line repeats, and a fork copies it, so the total names the response."""
        if count.info and not self._has_records:
            total, thread = count.info.total_token_usage, self._meta.forked_from_id or self._meta.id
            id = f"{thread}:{total.input_tokens}:{total.output_tokens}"
            if not self._ledger.has_response(id):
                self._ledger.count(id, self._model, count.info.last_token_usage.counted())

    def _prompt(self, uuid: str | None, text: str, turn: str | None) -> None:
        if text != self._last_prompt:  # some releases write it in both forms
            self._ledger.prompt(uuid, text, turn)
        self._last_prompt = text

    def _item(self, body: _Body) -> None:
        item, ledger = body.item or Item(), self._ledger
        if item.type == "UserMessage":
            self._prompt(item.id, text_in(item.content), body.turn_id)
        elif item.type == "AgentMessage":
            ledger.says(text_in(item.content))
        elif item.id and (call := _call_in(item)):
            started_us = (body.started_at_ms or 0) * 1000
            ledger.call(item.id, *call, item.folder, started_us if 0 < started_us < ledger.time_us else None)
            ledger.answer(item.id, item.outcome, item.output, item.ms)

    def _call(self, body: _Body) -> None:
        """Under the name and with the input that a hook gets."""
        if not (id := body.call_id) or not (name := body.name):
            return
        ledger, given = self._ledger, _arguments(body)
        self._last_prompt = None
        if name in _SHELL_TOOLS:
            cwd = absolute(text_of(given, "workdir") or ".", ledger.cwd or "/")
            ledger.call(id, SHELL, {"command": _line(given.get("cmd") or given.get("command"))}, cwd)
        elif name == PATCH:
            ledger.call(id, PATCH, {"command": given.get("input")})
        elif name == _SCRIPT and TYPING not in str(given.get("input")):
            self._scripts.add(id)
        else:
            namespace = body.namespace or ""
            joint = "__" if namespace.startswith("mcp__") and not namespace.endswith("__") else ""
            ledger.call(id, f"{namespace}{joint}{name}", given)

    def _output(self, body: _Body) -> None:
        if not (id := body.call_id) or id in self._scripts:
            return
        output = text_in(body.output)
        awaits_item = is_still_running(output) and self._meta.history_mode and self._ledger.tool_of(id) != TYPING
        if not awaits_item:
            self._ledger.answer(id, outcome_in(output), output)


def _arguments(body: _Body) -> Payload:
    if not isinstance(body.arguments, str):
        return fields_of(body.arguments) or {"input": body.input}
    try:
        return decoded(body.arguments.encode())
    except ValueError:
        return {"input": body.arguments}


def _call_in(item: Item) -> tuple[str, Any] | None:
    """A call that a script makes has no line of its own."""
    if item.type == "CommandExecution":
        return SHELL, {"command": _line(item.command)}
    if item.type == "FileChange":
        sections = "".join(_section(path, change) for path, change in (item.changes or {}).items())
        return PATCH, {"command": f"*** Begin Patch\n{sections}*** End Patch\n"}
    if item.type == "McpToolCall":
        return f"mcp__{item.server}__{item.tool}".replace("-", "_")[:255], item.arguments
    return None


def _line(command: Any) -> str:
    words = [str(word) for word in command] if isinstance(command, list) else None
    if words is None:
        return str(command or "")
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def _section(path: str, change: Payload) -> str:
    verb = _VERBS.get(str(change.get("type")), "Update")
    lines = [f"*** {verb} File: {path}"]
    if target := text_of(change, "move_path"):
        lines.append(f"*** Move to: {target}")
    if verb == "Add":
        lines += [f"+{line}" for line in (text_of(change, "content") or "").splitlines()]
    lines += re.sub(r"(?m)^@@.*", "@@", text_of(change, "unified_diff") or "").splitlines()
    return "".join(f"{line}\n" for line in lines)
