"""The text of a file on either side of a Write, Edit or MultiEdit."""

import os
import stat
from collections.abc import Mapping
from typing import Any

from audit.claude.message import Message

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def read_text(path: str) -> str | None:
    """None unless it is a regular file that can be read: a pipe or a device would never end."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return None
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return _with_plain_line_ends(file.read())
    except (OSError, ValueError):
        return None


def text_after(message: Message, before: str | None) -> str | None:
    """`before` is what `read_text` gives for the edited path. None where the client will refuse the call.

    Lines end in LF here, whatever the file has: that is how the client matches `old_string`.
    """
    if message.tool == "Write":
        content = message.input.get("content")
        return _with_plain_line_ends(content) if isinstance(content, str) else None
    return _edited(before or "", _edits(message))


def text_before(message: Message, after: str) -> str | None:
    """What a finished call has replaced. None for a new file, and where it cannot be told."""
    response = message.payload.get("tool_response")
    if isinstance(response, dict) and isinstance(original := response.get("originalFile"), str):
        return _with_plain_line_ends(original)
    swapped = [
        edit | {"old_string": edit.get("new_string"), "new_string": edit.get("old_string")} for edit in _edits(message)
    ]
    return _edited(after, swapped[::-1])


def _edits(message: Message) -> list[dict[str, Any]]:
    edits = {"Edit": [message.input], "MultiEdit": message.input.get("edits")}.get(message.tool or "")
    return edits if isinstance(edits, list) and all(isinstance(edit, dict) for edit in edits) else []


def _edited(text: str, edits: list[dict[str, Any]]) -> str | None:
    for edit in edits:
        if (replaced := _replaced(text, edit)) is None:
            return None
        text = replaced
    return text if edits else None


def _replaced(text: str, edit: Mapping[str, Any]) -> str | None:
    old, new = edit.get("old_string"), edit.get("new_string")
    if not isinstance(old, str) or not isinstance(new, str):
        return None
    old, new = _with_plain_line_ends(old), _with_plain_line_ends(new)
    if not old:
        return None if text.strip() else new
    if old not in text:  # the client takes straight quotes for typographic ones
        start = text.translate(_STRAIGHT_QUOTES).find(old.translate(_STRAIGHT_QUOTES))
        if start < 0:
            return None
        old = text[start : start + len(old)]
    return text.replace(old, new) if edit.get("replace_all") or text.count(old) == 1 else None


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")
