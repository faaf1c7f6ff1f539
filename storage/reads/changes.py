"""What calls did to files, and which of them an undo means."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from storage.clock import microseconds, timestamp
from storage.errors import Failure
from storage.file_state import State
from storage.projections.files import read_state
from storage.reader import Reader
from storage.reads.calls import RecordedCall, recorded_calls


class Change(NamedTuple):
    origin_seq: int
    end_seq: int
    is_contested: bool  # a call that is not meant changed the path at the same time
    before: State | None  # None: the hook before the call is missing
    after: State | None  # None: the call never reported its end


class Selection(NamedTuple):
    """Calls to take back."""

    changes: list[Change]  # oldest first
    calls: str  # a condition on `calls`
    parameters: dict[str, Any]
    prompt_id: int | None = None


_STATUS = "(SELECT status FROM calls WHERE id = call_id)"
_HAS_LATER_NEWS = """EXISTS (SELECT 1 FROM file_changes AS later
    WHERE later.file_path = file_changes.file_path AND later.id > file_changes.id AND later.changed)"""
# Without an end, a call counts if it has run. If that is open, it counts until something later is known about the file.
_MAY_HAVE_CHANGED = f"""CASE
    WHEN {_STATUS} IN ('completed', 'failed') THEN 1
    WHEN {_STATUS} IN ('rejected', 'blocked') THEN 0
    ELSE NOT {_HAS_LATER_NEWS} END"""
_STANDS = f"undone_by IS NULL AND COALESCE(changed, {_MAY_HAVE_CHANGED})"
_CONTESTED = """EXISTS (SELECT 1 FROM file_changes AS other
    WHERE file_path = file_changes.file_path AND changed AND undone_by IS NULL AND origin_seq < file_changes.seq
    AND seq > (SELECT origin_seq FROM calls WHERE id = file_changes.call_id) AND NOT ({0}))"""
_CHANGES = f"""SELECT origin_seq, seq, {_CONTESTED}, before_state, after_state FROM file_changes
    WHERE {_STANDS} AND {{0}} ORDER BY id"""
_OF_CALLS = "call_id IN (SELECT id FROM calls WHERE {})"
_LATEST = f"""SELECT call_id FROM file_changes
    WHERE {_STANDS} AND call_id < :below AND (SELECT project FROM calls WHERE id = call_id) = :project
    ORDER BY call_id DESC LIMIT 1"""
_PROMPTS = "FROM calls WHERE session_id IS :session AND tool_name IS NULL"
_SPAN = f"""SELECT (SELECT MAX(id) {_PROMPTS} AND id <= :call), (SELECT MIN(id) {_PROMPTS} AND id > :call),
    (SELECT MIN(id) {_PROMPTS} AND prompt_id = :prompt)"""
_MAX_LATER = 200


def latest_prompts(reader: Reader, folder: str) -> Iterator[Selection]:
    """The project's prompts that have changes left, latest first."""
    project, below = project_at(reader, folder), 2**62
    seen: set[int] = set()
    while below := reader.value(_LATEST, {"project": project, "below": below}):
        if below not in seen:
            yield (selection := _prompt_of(reader, below))
            seen.update(
                id for (id,) in reader.tuples(f"SELECT id FROM calls WHERE {selection.calls}", selection.parameters)
            )


def after(reader: Reader, selection: Selection, folder: str) -> Selection:
    """The latest of the project's calls that followed, without their changes."""
    last = reader.value(f"SELECT MAX(id) FROM calls WHERE {selection.calls}", selection.parameters)
    calls = f"id IN (SELECT id FROM calls WHERE id > :last AND project = :project ORDER BY id DESC LIMIT {_MAX_LATER})"
    return Selection([], calls, {"last": last, "project": project_at(reader, folder)})


def of_call(reader: Reader, id: str) -> Selection:
    """By the id in `audit log`, where a prompt stands for all its calls, or by the client's or an operation's id."""
    which = "id = ?" if id.isascii() and id.isdecimal() and len(id) < 19 else "tool_use_id = ?"
    if row := reader.first(f"SELECT id, tool_name FROM calls WHERE {which} ORDER BY source, id DESC", (id,)):
        call, tool = row
        return _select(reader, "id = :call", call=call) if tool else _prompt_of(reader, call)
    of_operation = "call_id IS NULL AND tool_use_id = :id"
    if not reader.value(f"SELECT 1 FROM file_changes WHERE {of_operation}", {"id": id}):
        raise Failure(f"there is no call {id}; `audit log` and `audit history PATH` show the ids")
    return Selection(_changes(reader, of_operation, {"id": id}), "0", {})


def of_session(reader: Reader, id: str) -> Selection:
    sql = "SELECT session_id FROM sessions WHERE SUBSTR(session_id, 1, LENGTH(?1)) = ?1 AND ?1 != ''"
    found = [session for (session,) in reader.tuples(sql, (id,))]
    if id not in found and len(found) != 1:
        problem = f"{len(found)} sessions start with {id}" if found else f"there is no session {id}"
        raise Failure(f"{problem}; `audit show ID` names the session of a call")
    return _select(reader, "session_id = :session", session=id if id in found else found[0])


def since(reader: Reader, moment: datetime, folder: str) -> Selection:
    start, project = timestamp(microseconds(moment)), project_at(reader, folder)
    return _select(reader, "timestamp >= :start AND project = :project", start=start, project=project)


def commands(reader: Reader, selection: Selection) -> Iterator[RecordedCall]:
    """The shell calls among them that may have run."""
    return recorded_calls(
        reader, f"kind = 'run' AND status NOT IN ('blocked', 'rejected') AND {selection.calls}", selection.parameters
    )


def project_at(reader: Reader, folder: str) -> str:
    """The innermost folder around this one that a session started in."""
    projects = (project for (project,) in reader.tuples("SELECT DISTINCT project FROM sessions"))
    here = os.path.join(os.path.realpath(folder), "")
    around = [project for project in projects if here.startswith(os.path.join(os.path.realpath(project), ""))]
    if not around:
        raise Failure(f"no session has started in {folder} or above it; run this in the project, or use --session")
    return str(max(around, key=lambda project: len(os.path.realpath(project))))


def _prompt_of(reader: Reader, call: int) -> Selection:
    """The client's own id outlasts the notifications that it sends as prompts; without it, order decides."""
    session, prompt = reader.first("SELECT session_id, prompt_id FROM calls WHERE id = ?", (call,))
    names = {"session": session, "prompt": prompt, "call": call}
    previous, following, named = reader.first(_SPAN, names)
    which = "prompt_id = :prompt" if prompt else "id > :previous AND id < :following"
    names |= {"previous": previous or 0, "following": following or 2**62}
    return _select(reader, f"session_id IS :session AND {which}", **names)._replace(prompt_id=named or previous)


def _select(reader: Reader, calls: str, **parameters: Any) -> Selection:
    return Selection(_changes(reader, _OF_CALLS.format(calls), parameters), calls, parameters)


def _changes(reader: Reader, condition: str, parameters: dict[str, Any]) -> list[Change]:
    return [
        Change(seq, end, is_contested, before and read_state(before), after and read_state(after))
        for seq, end, is_contested, before, after in reader.tuples(_CHANGES.format(condition), parameters)
    ]
