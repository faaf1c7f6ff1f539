"""The plan of `audit undo`, as a table or as rows."""

import os
import sys
from collections import Counter
from collections.abc import Iterator

from audit.app import undo as undoing
from audit.files.leftovers import Kind, Leftover
from audit.files.plan import Step
from audit.files.ways_back import belongs_before_the_undo
from cli import opening
from cli.calls import summary
from cli.columns import Column
from cli.output import Format, emit
from cli.table import styled, table_lines
from cli.text import local_time, printable
from storage.file_state import path_text
from storage.reader import Row

_STYLES = {"remove": "red", "skipped": "yellow", "none": "dim"}
_SHOWN_OF_A_KIND = 40
_SHOWN_IN_A_LINE, _CHARS_OF_EACH = 5, 40
_BY_HAND: dict[Kind, str] = {
    "git": "in Git",
    "staged": "in Git's index",
    "unsaved": "in files on other machines",
    "remote": "on other machines",
    "unknown": "from calls that are not covered",
}
_DETAILS: dict[Kind, str] = {"unknown": ", whose changes to files are unknown"}
_OUTSIDE = "Not watched is what these may have done outside the project, or in its excluded folders:"
_LATER = "This is not the latest prompt. Of these later calls, no saved change is left to take back:"


def show_plan(plan: undoing.UndoPlan, wanted: undoing.Wanted, format: Format) -> None:
    rows = [_row(step) for step in plan.steps]
    if format != "table":
        emit(rows + _rows_of(plan.leftovers + plan.passed_over), format)
        return
    print(f"{_title(plan.subject, wanted)}\n")
    columns = [
        Column("", lambda row: row["action"], style=lambda row: _STYLES.get(row["action"], "green")),
        Column("", lambda row: short(row["path"])),
        Column("", _remark, style=lambda row: "bold red" if row["conflict"] else "dim"),
    ]
    print(*(f"  {line}" for line in table_lines(list(_abridged(rows)), columns, header=False)), sep="\n")
    print()
    _show_leftovers(plan.leftovers)
    _show_list(_LATER, plan.passed_over, "yellow")
    sys.stdout.flush()


def show_refusal(leftovers: list[Leftover], format: Format) -> None:
    if format == "table":
        _show_leftovers(leftovers)
    else:
        emit(_rows_of(leftovers), format)


def left_by_hand(leftovers: list[Leftover]) -> str:
    """As in "2 in Git, 1 on other machines"."""
    counts = Counter(each.kind for each in leftovers)
    return ", ".join(f"{counts[kind]:,} {where}" for kind, where in _BY_HAND.items() if counts[kind])


def _title(subject: Row | None, wanted: undoing.Wanted) -> str:
    if subject:
        row = opening.masking().row(subject)
        title = f"{'Call' if row['tool_name'] else 'Prompt'} {row['id']}, {local_time(row['timestamp'])}:"
        return " ".join(
            filter(None, [styled(title, "bold"), printable(row["tool_name"] or ""), printable(summary(row))])
        )
    if wanted.call:
        return styled(f"What {wanted.call} changed", "bold")
    if wanted.since:
        return styled(f"This project since {wanted.since.astimezone():%Y-%m-%d %H:%M:%S}", "bold")
    return styled(f"Session {wanted.session}" if wanted.session else "The latest calls", "bold")


def _show_leftovers(leftovers: list[Leftover]) -> None:
    for kind, where in _BY_HAND.items():
        alike = [each for each in leftovers if each.kind == kind]
        details = _timing(alike) if kind == "git" else _DETAILS.get(kind, "")
        _show_list(f"Left to mend by hand {where}{details}:", alike, "yellow")
    if outside := [each.text for each in reversed(leftovers) if each.kind == "outside"]:
        texts = [text if len(text) <= _CHARS_OF_EACH else f"{text[:_CHARS_OF_EACH]}…" for text in outside]
        rest = [f"and {len(texts) - _SHOWN_IN_A_LINE:,} more"] if texts[_SHOWN_IN_A_LINE:] else []
        print(styled(f"{_OUTSIDE}\n  {printable('; '.join(texts[:_SHOWN_IN_A_LINE] + rest))}\n", "dim"), flush=True)


def _timing(leftovers: list[Leftover]) -> str:
    return f", in this order and {'BEFORE' if git_goes_first(leftovers) else 'after'} the undo"


def git_goes_first(leftovers: list[Leftover]) -> bool:
    return any(belongs_before_the_undo(each.way_back or "") for each in leftovers if each.kind == "git")


def _show_list(heading: str, leftovers: list[Leftover], style: str) -> None:
    if not leftovers:
        return
    print(styled(heading, style))
    for leftover in leftovers[:_SHOWN_OF_A_KIND]:
        print(f"  {styled(f'{leftover.call_id:>4}', 'dim')}  {printable(leftover.text)}")
        if leftover.way_back:
            print(styled(f"          to revert it: {printable(leftover.way_back)}", "dim"))
    if rest := len(leftovers[_SHOWN_OF_A_KIND:]):
        print(f"        … and {rest:,} more (--dry-run --format csv lists all)")
    print(flush=True)


def _rows_of(leftovers: list[Leftover]) -> list[Row]:
    return [{"action": each.kind, "path": None, "conflict": None, "note": _leftover_note(each)} for each in leftovers]


def _leftover_note(leftover: Leftover) -> str:
    return f"{leftover.text}; to revert it: {leftover.way_back}" if leftover.way_back else leftover.text


def _row(step: Step) -> Row:
    note = _step_note(step)
    return {"action": step.action, "path": step.wanted.path, "conflict": step.conflict or None, "note": note or None}


def _step_note(step: Step) -> str:
    if step.source:
        return f"from {short(path_text(step.source))}"
    if step.note:
        return step.note
    if step.moved_to:
        return f"was moved to {short(path_text(step.moved_to))}"
    if step.moved_from:
        return f"was moved from {short(path_text(step.moved_from))}"
    return f"during call {step.call_id}" if step.is_unnamed and step.call_id else ""


def _remark(row: Row) -> str:
    if row["conflict"]:
        return f"CONFLICT: {row['conflict']}"
    return row["note"] or ""


def _abridged(rows: list[Row]) -> Iterator[Row]:
    """A plan of thousands of lines would hide the few that matter."""
    kinds: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        remark = "" if (row["note"] or "").startswith("was moved") and not row["conflict"] else _remark(row)
        kinds.setdefault((row["action"], remark), []).append(row)
    for alike in kinds.values():
        yield from alike[:_SHOWN_OF_A_KIND]
        if rest := len(alike[_SHOWN_OF_A_KIND:]):
            yield alike[0] | {"path": f"… and {rest:,} more (--dry-run --format csv lists all)"}


def short(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), ""))
