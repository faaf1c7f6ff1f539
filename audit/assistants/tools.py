"""What a tool does that no adapter knows, such as an MCP server's: by the usual names of tools and fields."""

import os
import re
from typing import Any

from audit.model.actions import Action, Other, Read, Sql
from audit.model.command import absolute
from audit.model.payloads import text_of

_PATH_FIELD = r"(?i)(.*_|[a-z]*)(paths?|file|filename|dir|directory)|source|destination"
_READING_TOOL = r"(?i)^(grep|glob|ls|lsp)$|(^|_)(read|get|list|search|stat|find|view|tree|info)"


def usual_action(tool: str, given: dict[str, Any], cwd: str) -> Action:
    """`tool` is the name without that of its server."""
    paths = paths_in(given, cwd)
    if statement := text_of(given, "sql"):
        return Sql(statement, paths)
    if re.search(_READING_TOOL, tool):
        return Read(paths)
    return Other(paths, str(given.get("content", "")) if paths else "")


def paths_in(given: dict[str, Any], cwd: str) -> tuple[str, ...]:
    values = [value for name, value in given.items() if re.fullmatch(_PATH_FIELD, name)]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    return tuple(path_at(text, cwd) for text in texts if isinstance(text, str) and text)


def path_at(text: str, cwd: str) -> str:
    return absolute(text if "\0" in text else os.path.expanduser(text), cwd)


def with_line_feeds(text: Any) -> str | None:
    return text.replace("\r\n", "\n") if isinstance(text, str) else None
