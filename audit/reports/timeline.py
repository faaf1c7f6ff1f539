"""The latest sessions, step by step: each prompt and call with its verdicts and its changes to files."""

from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from audit.files.summary import file_changes
from audit.redact.file_names import has_secret_name
from audit.redact.redactor import Redactor
from storage.listing import Filters, latest, verdicts_of
from storage.reader import Reader, Row, Source

MOST_SESSIONS, MOST_STEPS, MOST_FILES, MOST_DIFF_LINES = 10, 200, 20, 120
_MOST_LINE_CHARS = 500

_SESSIONS = """SELECT session_id, COUNT(*) AS steps FROM calls WHERE session_id IS NOT NULL AND {}
    GROUP BY 1 ORDER BY MAX(timestamp) DESC LIMIT {:d}"""
_FIRST_PROMPT = "SELECT * FROM protokoll WHERE {} AND tool_name IS NULL ORDER BY timestamp, id LIMIT 1"


class Diff(NamedTuple):
    path: str
    lines: list[str]
    note: str | None = None  # why lines are missing


class Step(NamedTuple):
    row: Row
    verdicts: list[Row]
    diffs: list[Diff]


class Session(NamedTuple):
    id: str
    first_prompt: Row | None
    steps: list[Step]
    left_out: int  # earlier steps


class _Hunk(Struct, rename="camel"):
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[str]


class _Edit(Struct, rename="camel"):
    """What the client reports about an Edit or a Write."""

    file_path: str
    structured_patch: list[_Hunk]
    type: str = "update"
    content: str = ""


class _EditResponse(Struct):
    tool_response: _Edit


def recent_sessions(source: Source, filters: Filters, redactor: Redactor) -> list[Session]:
    """The one that was last active comes first."""
    where, parameters = filters.where()
    sessions = []
    for found in list(source.rows(_SESSIONS.format(where, MOST_SESSIONS), parameters)):
        own = replace(filters, session=found["session_id"])
        where, parameters = own.where()
        prompts = list(source.rows(_FIRST_PROMPT.format(where), parameters))
        if steps := [_step(source, row, redactor) for row in latest(source, own, MOST_STEPS)]:
            left_out = max(0, found["steps"] - len(steps))
            sessions.append(Session(found["session_id"], prompts[0] if prompts else None, steps, left_out))
    return sessions


def _step(source: Source, row: Row, redactor: Redactor) -> Step:
    if not isinstance(source, Reader):  # a round trip for each step would take too long
        return Step(row, verdicts_of(source, row["id"]) if row["rule"] else [], _reported_diffs(row))
    changes = file_changes(source, row["id"], redactor, MOST_DIFF_LINES)
    diffs = [Diff(change["path"], change["diff"], change["note"]) for change in changes[:MOST_FILES]]
    if more := len(changes) - len(diffs):
        diffs.append(Diff(f"and {more:,} more", [], f"`audit show {row['id']}` lists them"))
    return Step(row, verdicts_of(source, row["id"]), diffs or _reported_diffs(row))


def _reported_diffs(row: Row) -> list[Diff]:
    """Where no versions are at hand, as for imported history, the recorded response still has the patch."""
    try:
        edit = msgspec.json.decode(row["response"] or "", type=_EditResponse).tool_response
    except msgspec.DecodeError:
        return []
    if has_secret_name(edit.file_path):
        return [Diff(edit.file_path, [], "looks secret")]
    lines = [f"+{line}" for line in edit.content.splitlines()] if edit.type == "create" else []
    for hunk in edit.structured_patch:
        lines += [f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@", *hunk.lines]
    shown = [line[:_MOST_LINE_CHARS] for line in lines[:MOST_DIFF_LINES]]
    return [Diff(edit.file_path, shown, f"`audit show {row['id']}` has the rest" if shown != lines else None)]
