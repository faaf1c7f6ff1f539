"""A row of `protokoll` in one line."""

from datetime import tzinfo
from typing import Any

from audit.assistants.gist import gist_of
from cli.columns import Column, plain
from cli.text import duration, local_time
from storage.call_facts import input_in, parsed, prompt_in
from storage.reader import Row

STATUS_STYLES = {"completed": "green", "failed": "red", "blocked": "bold red", "rejected": "yellow", "pending": "cyan"}

_MAX_SUMMARY_CHARS = 400


def call_columns(zone: tzinfo | None, *, with_origin: bool = False) -> list[Column]:
    return [
        Column("id", lambda row: row["id"], is_number=True, style=lambda _: "dim"),
        Column("time", lambda row: local_time(row["timestamp"], zone)),
        *([Column("by", origin, overflow="cut")] if with_origin else []),
        Column(
            "tool",
            lambda row: row["tool_name"] or "prompt",
            style=lambda row: "" if row["tool_name"] else "bold",
            overflow="cut",
        ),
        Column("status", lambda row: row["status"], style=lambda row: STATUS_STYLES.get(row["status"], "dim")),
        Column("took", lambda row: duration(row["duration_ms"]), is_number=True),
        Column(
            "what",
            lambda row: row.get("summary") or _with_rules(row),
            style=lambda row: "" if row["tool_name"] else "bold",
            overflow="cut",
        ),
    ]


def origin(row: Row) -> str:
    return "@".join(filter(None, (row["user"], row["host"]))) or "(old script)"


def rewritten_input(row: Row) -> Any:
    """For a row with its `verdicts`. Of several rewrites, the first holds the input that ran."""
    rewrites = (verdict["rewritten_input"] for verdict in row.get("verdicts", ()) if not verdict["observed"])
    return None if row["status"] == "blocked" else next(filter(None, rewrites), None)


def input_that_ran(row: Row) -> Any:
    return rewritten_input(row) or input_in(row["request"])


def verdict_label(verdict: Row) -> str:
    return f"{'would ' if verdict['observed'] else ''}{verdict['decision']} {verdict['rule']}"


def _with_rules(row: Row) -> str:
    labels = dict.fromkeys(map(verdict_label, row.get("verdicts", ())))
    return f"[{', '.join(labels)}] {summary(row)}" if labels else summary(row)


def gist(row: Row) -> str | None:
    """The prompt, or what tells most of a tool's input."""
    if not row["tool_name"]:
        return plain(prompt_in(row["request"])) or None
    return gist_of(input_that_ran(row))


def summary(row: Row) -> str:
    if row["request"] is None:
        return "(erased)"
    what = gist(row) or plain(input_that_ran(row))
    if not what and not isinstance(request := parsed(row["request"]), dict):  # an old script's row
        what = plain(request)
    return " ".join(what[:_MAX_SUMMARY_CHARS].split())
