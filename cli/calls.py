"""A row of `protokoll` in one line."""

from datetime import tzinfo
from typing import Any

import msgspec

from cli.output import Column, plain
from cli.text import duration, local_time
from storage.reader import Row

STATUS_STYLES = {"completed": "green", "failed": "red", "blocked": "bold red", "rejected": "yellow", "pending": "cyan"}

_TELLING_FIELDS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "prompt")
_MAX_SUMMARY_CHARS = 400


def call_columns(zone: tzinfo | None, *, with_origin: bool = False) -> list[Column]:
    return [
        Column("id", lambda row: row["id"], is_number=True, style=lambda _: "dim"),
        Column("time", lambda row: local_time(row["timestamp"], zone)),
        *[Column("by", origin, overflow="cut")] * with_origin,
        Column(
            "tool",
            lambda row: row["tool_name"] or "prompt",
            style=lambda row: "" if row["tool_name"] else "bold",
            overflow="cut",
        ),
        Column("status", lambda row: row["status"], style=lambda row: STATUS_STYLES.get(row["status"], "dim")),
        Column("took", lambda row: duration(row["duration_ms"]), is_number=True),
        Column("what", summary, style=lambda row: "" if row["tool_name"] else "bold", overflow="cut"),
    ]


def origin(row: Row) -> str:
    return "@".join(filter(None, (row["user"], row["host"]))) or "(old script)"


def parsed(text: str | None) -> Any:
    try:
        return None if text is None else msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text


def summary(row: Row) -> str:
    request = parsed(row["request"])
    if not isinstance(request, dict):
        return plain(request) or "(erased)"
    what = request.get("prompt", request.get("tool_input"))
    if isinstance(what, dict):
        what = next((what[name] for name in _TELLING_FIELDS if isinstance(what.get(name), str)), what)
    return " ".join(plain(what)[:_MAX_SUMMARY_CHARS].split())
