"""Reading what Claude Code sends to a hook."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from storage.projections.workflow import EDITING_TOOLS as EDITING_TOOLS

SHELL_TOOLS = frozenset({"Bash", "Monitor", "PowerShell"})

_MAX_PARSED_DEPTH = 100
_STRING_OR_BRACKET = r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]'
_IDENTIFYING_FIELD = rb'[{,] ?"(session_id|cwd|prompt_id|agent_id|tool_name|tool_use_id)": ?"([^"\\]{1,255})"'


class Message(Struct, frozen=True):
    """A payload, with the fields that rules ask for in the types that they expect."""

    event: str
    payload: dict[str, Any]
    session: str | None
    cwd: str
    project: str
    tool: str | None
    call_id: str | None
    input: dict[str, Any]

    @property
    def command(self) -> str | None:
        """The command line, if the tool runs one."""
        return text_of(self.input, "command") if self.tool in SHELL_TOOLS else None

    @property
    def edited_path(self) -> str | None:
        """The absolute path of the file, if the tool edits one."""
        path = text_of(self.input, "file_path") or text_of(self.input, "notebook_path")
        if not path or self.tool not in EDITING_TOOLS:
            return None
        return os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path)))

    def runs_in_background(self, response: Any) -> bool:
        """Such a call reports its launch as its end. The user or a timeout may have sent it there."""
        is_task = isinstance(response, dict) and response.get("backgroundTaskId")
        return bool(is_task or self.tool == "Monitor" or self.input.get("run_in_background"))


def read_message(payload: dict[str, Any], default_event: str, env: Mapping[str, str]) -> Message:
    project, given = env.get("CLAUDE_PROJECT_DIR"), payload.get("tool_input")
    cwd = text_of(payload, "cwd") or project or "/"
    return Message(
        event=text_of(payload, "hook_event_name") or default_event,
        payload=payload,
        session=text_of(payload, "session_id"),
        cwd=cwd,
        project=project or cwd,
        tool=text_of(payload, "tool_name"),
        call_id=text_of(payload, "tool_use_id"),
        input=given if isinstance(given, dict) else {},
    )


def claude_folder(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def text_of(fields: Mapping[str, Any], name: str) -> str | None:
    value = fields.get(name)
    return value if isinstance(value, str) and value else None


def parse_payload(data: bytes) -> dict[str, Any]:
    """Raises `ValueError`. Unlike orjson, `json` keeps huge integers and the half of an emoji that a cut leaves."""
    text = data.decode("utf-8-sig", errors="replace")
    try:
        payload = json.loads(text, strict=False)
    except RecursionError:
        payload = json.loads(_with_deep_values_as_strings(text), strict=False)
    if not isinstance(payload, dict):
        raise ValueError("it is JSON, but no object")
    return payload


def salvage_payload(ends: bytes) -> dict[str, Any]:
    """What the first and last bytes of an oversized payload say about its call."""
    fields = reversed(re.findall(_IDENTIFYING_FIELD, ends))
    return {name.decode(): value.decode(errors="replace") for name, value in fields}


def _with_deep_values_as_strings(text: str) -> str:
    pieces, depth, position = [], 0, 0
    for token in re.finditer(_STRING_OR_BRACKET, text):
        if token[0] in "[{":
            depth += 1
            if depth == _MAX_PARSED_DEPTH:
                pieces.append(text[position : token.start()])
                position = token.start()
        elif token[0] in "]}":
            if depth == _MAX_PARSED_DEPTH:
                pieces.append(json.dumps(text[position : token.end()]))
                position = token.end()
            depth -= 1
    if depth:
        raise ValueError("its brackets do not close")
    return "".join(pieces) + text[position:]
