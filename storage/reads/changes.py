"""What calls did to files, and which of them an undo means."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from storage.call_facts import HAVE_RUN
from storage.clock import microseconds, timestamp
from storage.errors import Failure
from storage.file_state import State
from storage.projections.files import read_state
from storage.reader import Reader
from storage.reads.calls import RecordedCall, recorded_calls


class Change(NamedTuple):
    call_id: int | None  # None for an undo or a restore
    origin_seq: int
    start_seq: int  # of its call
    end_seq: int
    is_contested: bool  # a call that is not meant changed the path at the same time
    is_by_editing_tool: bool
    is_in_background: bool  # its call has been answered, but goes on
    before: State | None  # None: the hook before the call is missing
    after: State | None  # None: the call never reported its end


class Selection(NamedTuple):
    """Calls to take back."""

    changes: list[Change]  # oldest first
    calls: str  # a condition on `calls`
    parameters: dict[str, Any]
    prompt_id: int | None = None
    rows: str = "0"  # a condition on `file_changes`


_STATUS = "(SELECT status FROM calls WHERE id = call_id)"
_HAS_LATER_NEWS = """EXISTS (SELECT 1 FROM file_changes AS later
    WHERE later.file_path = file_changes.file_path AND later.id > file_changes.id AND later.changed)"""
# Without an end, a call counts if it has run and names the file. Else it counts until something later is known of that.
_MAY_HAVE_CHANGED = f"""CASE
    WHEN {_STATUS} IN {HAVE_RUN} AND json_extract(before_state, '$.unnamed') IS NULL THEN 1
    WHEN {_STATUS} IN ('rejected', 'blocked') THEN 0
    ELSE NOT {_HAS_LATER_NEWS} END"""
_HAPPENED = f"COALESCE(changed, {_MAY_HAVE_CHANGED})"
_STANDS = f"undone_by IS NULL AND {_HAPPENED}"
_START = "COALESCE((SELECT origin_seq FROM calls WHERE id = {0}.call_id), {0}.origin_seq)"
_TIME = "(SELECT time_us FROM events WHERE events.seq = {})"
_OWN_START = "(SELECT origin_seq FROM calls WHERE id = file_changes.call_id)"
_LONGEST_HOOK_US = 20 * 10**6
# The other call may end while this one's first hook is at work, and so be journaled ahead of it.
_ENDS_DURING_ITS_HOOK = f"""session_id IS NOT file_changes.session_id
    AND {_TIME.format("other.seq")} - {_TIME.format(_OWN_START)} BETWEEN 1 AND {_LONGEST_HOOK_US}"""
_CONTESTED = f"""EXISTS (SELECT 1 FROM file_changes AS other
    WHERE file_path = file_changes.file_path AND changed AND undone_by IS NULL AND NOT ({{0}})
    AND {_START.format("other")} < file_changes.seq AND (seq > {_OWN_START} OR {_ENDS_DURING_ITS_HOOK}))"""
_CHANGES = f"""SELECT call_id, origin_seq, {_START.format("file_changes")}, seq,
    {_CONTESTED}, (SELECT kind = 'edit' FROM calls WHERE id = call_id),
    changed IS NULL AND {_STATUS} IN ('completed', 'unknown'),
    before_state, after_state FROM file_changes WHERE {{1}} AND {{0}} ORDER BY 3, id"""
_IN_PROJECT = "project IN (SELECT value FROM json_each(:projects))"
_OF_CALLS = "call_id IN (SELECT id FROM calls WHERE {})"
_LATEST = f"""SELECT call_id FROM file_changes
    WHERE {_STANDS} AND call_id < :below AND (SELECT {_IN_PROJECT} FROM calls WHERE id = call_id)
    ORDER BY call_id DESC LIMIT 1"""
_LATEST_UNDONE = f"""SELECT call_id FROM file_changes
    WHERE undone_by IS NOT NULL AND (SELECT {_IN_PROJECT} FROM calls WHERE id = call_id)
    ORDER BY call_id DESC LIMIT 1"""
_PROMPTS = "FROM calls WHERE session_id IS :session AND tool_name IS NULL"
_SPAN = f"""SELECT (SELECT MAX(id) {_PROMPTS} AND id <= :call), (SELECT MIN(id) {_PROMPTS} AND id > :call),
    (SELECT MIN(id) {_PROMPTS} AND prompt_id = :prompt)"""
_RECENT_CALLS = 200


def latest_prompts(reader: Reader, projects: list[str]) -> Iterator[Selection]:
    """The project's prompts that have changes left, latest first."""
    below = 2**62
    seen: set[int] = set()
    while below := reader.value(_LATEST, {"projects": json.dumps(projects), "below": below}):
        if below not in seen:
            yield (selection := _prompt_of(reader, below))
            seen.update(
                id for (id,) in reader.tuples(f"SELECT id FROM calls WHERE {selection.calls}", selection.parameters)
            )


def after(reader: Reader, selection: Selection | None, projects: list[str]) -> Selection:
    """The project's calls that followed, without their changes; for no selection, its recent ones."""
    last = reader.value(f"SELECT MAX(id) - {_RECENT_CALLS} FROM calls") or 0
    if selection:
        last = reader.value(f"SELECT MAX(id) FROM calls WHERE {selection.calls}", selection.parameters)
    return Selection([], f"id > :last AND {_IN_PROJECT}", {"last": last, "projects": json.dumps(projects)})


def latest_undone(reader: Reader, projects: list[str]) -> Selection | None:
    """The project's latest prompt of which something was taken back."""
    call = reader.value(_LATEST_UNDONE, {"projects": json.dumps(projects)})
    return _prompt_of(reader, call) if call else None


def first_call(reader: Reader, selection: Selection) -> int:
    """0 for an undo or a restore."""
    return int(reader.value(f"SELECT MIN(id) FROM calls WHERE {selection.calls}", selection.parameters) or 0)


def is_partly_undone(reader: Reader, selection: Selection) -> bool:
    sql = f"SELECT 1 FROM file_changes WHERE undone_by IS NOT NULL AND {selection.rows}"
    return bool(reader.value(sql, selection.parameters))


def with_undone(reader: Reader, selection: Selection) -> list[Change]:
    """All its changes, also those that were taken back."""
    return _changes(reader, selection.rows, selection.parameters, _HAPPENED)


def of_call(reader: Reader, id: str) -> Selection:
    """By the id in `audit log`, where a prompt stands for all its calls, or by the client's or an operation's id."""
    which = "id = ?" if id.isascii() and id.isdecimal() and len(id) < 19 else "tool_use_id = ?"
    if row := reader.first(f"SELECT id, tool_name FROM calls WHERE {which} ORDER BY source, id DESC", (id,)):
        call, tool = row
        return _select(reader, "id = :call", call=call) if tool else _prompt_of(reader, call)
    of_operation = "call_id IS NULL AND tool_use_id = :id"
    if not reader.value(f"SELECT 1 FROM file_changes WHERE {of_operation}", {"id": id}):
        raise Failure(f"there is no call {id}; `audit log` and `audit history PATH` show the ids")
    return Selection(_changes(reader, of_operation, {"id": id}), "0", {"id": id}, rows=of_operation)


def of_session(reader: Reader, id: str) -> Selection:
    sql = "SELECT session_id FROM sessions WHERE SUBSTR(session_id, 1, LENGTH(?1)) = ?1 AND ?1 != ''"
    found = [session for (session,) in reader.tuples(sql, (id,))]
    if not found:
        raise Failure(f"there is no session {id}; `audit show ID` names the session of a call")
    if id not in found and found[1:]:
        raise Failure(f"{len(found)} sessions start with {id}; give more of one, such as {', '.join(found[:5])}")
    return _select(reader, "session_id = :session", session=id if id in found else found[0])


def since(reader: Reader, moment: datetime, projects: list[str]) -> Selection:
    start = timestamp(microseconds(moment))
    return _select(reader, f"timestamp >= :start AND {_IN_PROJECT}", start=start, projects=json.dumps(projects))


def acting_calls(reader: Reader, selection: Selection) -> Iterator[RecordedCall]:
    """Those among them that may have run, and that do more than read or edit files."""
    acting = "kind IN ('run', 'sql', 'other') AND status NOT IN ('blocked', 'rejected')"
    return recorded_calls(reader, f"{acting} AND {selection.calls}", selection.parameters)


def projects(reader: Reader) -> list[str]:
    """The folders that sessions have started in."""
    return [project for (project,) in reader.tuples("SELECT DISTINCT project FROM sessions") if project]


def _prompt_of(reader: Reader, call: int) -> Selection:
    """The client's own id outlasts the notifications that it sends as prompts; without it, order decides."""
    session, prompt = reader.first("SELECT session_id, prompt_id FROM calls WHERE id = ?", (call,))
    names = {"session": session, "prompt": prompt, "call": call}
    previous, following, named = reader.first(_SPAN, names)
    between = "id > :previous AND id < :following"
    which = f"(prompt_id = :prompt OR (prompt_id IS NULL AND {between}))" if prompt else between
    names |= {"previous": previous or 0, "following": following or 2**62}
    return _select(reader, f"session_id IS :session AND {which}", **names)._replace(prompt_id=named or previous)


def _select(reader: Reader, calls: str, **parameters: Any) -> Selection:
    rows = _OF_CALLS.format(calls)
    return Selection(_changes(reader, rows, parameters), calls, parameters, rows=rows)


def _changes(reader: Reader, condition: str, parameters: dict[str, Any], which: str = _STANDS) -> list[Change]:
    return [
        Change._make((*columns, before and read_state(before), after and read_state(after)))
        for *columns, before, after in reader.tuples(_CHANGES.format(condition, which), parameters)
    ]
