"""`loops`: the same call fails again and again, and nothing changes in between."""

from collections.abc import Iterator
from typing import Any

import orjson

from audit.guard.messages import finding
from audit.model.actions import Run
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.workflow.evidence import as_recorded
from audit.workflow.groups import LOOPS
from storage.call_facts import Status
from storage.reads import calls, edits

# Every call is compared with the session's latest failures, so their number bounds what it costs.
_FAILURES_COMPARED = 50
_ADVICE = "Read the error, then change its cause, try another way, or tell the user what blocks you."


def check(context: Context) -> Iterator[Verdict]:
    call, limit, reader = context.call, context.config.loops.failures, context.reader()
    recent = calls.latest_failures(reader, call.session, call.tool, _FAILURES_COMPARED + limit)
    if len(recent) < limit:
        return
    essence = _essence(context, as_recorded(context))
    trace = orjson.dumps(essence) if isinstance(essence, str) else b"{"
    cwd = context.redactor.path(call.cwd, call.project) if call.command else None

    def same_calls(status: Status, after: int) -> list[int]:
        similar = calls.similar_calls(reader, call.session, call.tool, cwd, trace, status, after)
        return [each.id for each in similar if _essence(context, each.input) == essence]

    failures = same_calls("failed", min(recent) - 1)[:limit]
    if len(failures) < limit:
        return
    # What the failing call writes itself, such as its log, is no progress.
    changes = edits.latest_changing_calls(reader, call.session, limit + 1)
    has_progress = any(id > failures[-1] and id not in failures for id in changes)
    if not has_progress and not same_calls("completed", failures[-1]):
        problem = f"has failed {limit} times in a row, and no file has changed since"
        reason = f"{finding(LOOPS.name, f'this {call.tool} call', problem)}\n{_ADVICE}"
        yield Verdict("ask", LOOPS.name, reason, LOOPS.name)


def _essence(context: Context, given: Any) -> Any:
    """A shell call is its command line; the assistant words its description anew each time."""
    action = context.assistant.wire.action_of(context.call.tool or "", given, context.call.cwd)
    return action.command if isinstance(action, Run) else given
