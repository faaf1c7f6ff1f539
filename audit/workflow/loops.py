"""`loops`: the same call fails again and again, and nothing changes in between."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import msgspec
import orjson

from audit.claude.message import SHELL_TOOLS
from audit.guard.messages import finding
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.workflow.catalog import LOOPS
from audit.workflow.evidence import as_recorded

# Every call is compared with the session's latest failures, so their number bounds what it costs.
_FAILURES_COMPARED = 50
_ADVICE = "Read the error, then change its cause, try another way, or tell the user what blocks you."

_FAILURES = """SELECT id FROM (
        SELECT id, tool_name FROM calls WHERE session_id IS :session AND status = 'failed'
        ORDER BY id DESC LIMIT :limit)
    WHERE tool_name = :tool"""
_CHANGES = "SELECT call_id FROM edits WHERE session_id = ? AND changed ORDER BY call_id DESC LIMIT ?"
_REQUESTS = """SELECT id, data FROM calls JOIN contents ON digest = request_digest
    WHERE session_id IS :session AND status = :status AND id > :after AND tool_name = :tool
    AND (:cwd IS NULL OR COALESCE(cwd, :cwd) = :cwd) AND instr(data, :trace) ORDER BY id DESC"""


def check(hook: Hook) -> Iterator[Verdict]:
    message, limit, reader = hook.message, hook.config.loops.failures, hook.reader()
    call = {"session": message.session, "tool": message.tool}
    recent = [id for (id,) in reader.tuples(_FAILURES, call | {"limit": _FAILURES_COMPARED + limit})]
    if len(recent) < limit:
        return
    essence = _essence(message.tool, as_recorded(hook))
    trace = orjson.dumps(essence) if isinstance(essence, str) else b"{"
    call |= {"cwd": hook.config.redactor.text(message.cwd) if message.command else None}

    def same_calls(status: str, after: int) -> Iterator[int]:
        for id, request in reader.tuples(_REQUESTS, call | {"status": status, "after": after, "trace": trace}):
            if _essence(message.tool, msgspec.json.decode(request)["tool_input"]) == essence:
                yield id

    failures = list(same_calls("failed", min(recent) - 1))[:limit]
    if len(failures) < limit:
        return
    # What the failing call writes itself, such as its log, is no progress.
    changes = (id for (id,) in reader.tuples(_CHANGES, (message.session or "", limit + 1)))
    has_progress = set(takewhile(lambda id: id > failures[-1], changes)) - set(failures)
    if not has_progress and not list(same_calls("completed", failures[-1])):
        problem = f"has failed {limit} times in a row, and no file has changed since"
        reason = f"{finding(LOOPS, f'this {message.tool} call', problem)}\n{_ADVICE}"
        yield Verdict("ask", LOOPS, reason, LOOPS)


def _essence(tool: str | None, given: Any) -> Any:
    """A shell call is its command line; the assistant words its description anew each time."""
    return given.get("command") if tool in SHELL_TOOLS and isinstance(given, dict) else given
