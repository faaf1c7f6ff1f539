"""The latest sessions, step by step: each prompt and call with its verdicts and its changes to files."""

from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from audit.files.summary import file_changes
from audit.model.assistant import Assistants
from audit.redact.file_names import has_secret_name
from audit.redact.redactor import Redactor
from storage.call_facts import response_in
from storage.filters import Filters
from storage.reader import Row
from storage.reads.history import History

MOST_SESSIONS, MOST_STEPS, MOST_FILES, MOST_DIFF_LINES = 10, 200, 20, 120
_MOST_LINE_CHARS = 500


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


def recent_sessions(history: History, filters: Filters, redactor: Redactor, assistants: Assistants) -> list[Session]:
    """The one that was last active comes first."""
    sessions = []
    for found in history.sessions(filters)[:MOST_SESSIONS]:
        own = replace(filters, session=found["session_id"])
        if rows := list(islice(history.in_order(own.where(), MOST_STEPS), MOST_STEPS))[::-1]:
            steps = [_step(history, row, redactor, assistants) for row in rows]
            sessions.append(
                Session(
                    found["session_id"],
                    history.beginnings([found["session_id"]])[found["session_id"]][1],
                    steps,
                    history.count(own.where()) - len(steps),
                )
            )
    return sessions


def _step(history: History, row: Row, redactor: Redactor, assistants: Assistants) -> Step:
    if not history.journal:  # a round trip for each step would take too long
        return Step(row, history.verdicts(row["id"]) if row["rule"] else [], _reported_diffs(row, assistants))
    changes = file_changes(history.journal, row["id"], redactor, MOST_DIFF_LINES)
    diffs = [Diff(change["path"], change["diff"], change["note"]) for change in changes[:MOST_FILES]]
    if more := len(changes) - len(diffs):
        diffs.append(Diff(f"and {more:,} more", [], f"`audit show {row['id']}` lists them"))
    return Step(row, history.verdicts(row["id"]), diffs or _reported_diffs(row, assistants))


def _reported_diffs(row: Row, assistants: Assistants) -> list[Diff]:
    """Where no versions are at hand, as for imported history, the recorded response still has the patch."""
    assistant = assistants.get(row["assistant"])
    if not (patch := assistant and assistant.wire.reported_patch(response_in(row["response"]))):
        return []
    if has_secret_name(patch.path):
        return [Diff(patch.path, [], "looks secret")]
    shown = [line[:_MOST_LINE_CHARS] for line in patch.lines[:MOST_DIFF_LINES]]
    return [Diff(patch.path, shown, f"`audit show {row['id']}` has the rest" if shown != patch.lines else None)]
