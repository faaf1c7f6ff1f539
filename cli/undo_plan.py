"""The plan of `audit undo`, as a table or as rows."""

import os
import sys
from collections.abc import Iterator

from audit.app import undo as undoing
from audit.files.leftovers import Kind, Leftover
from audit.files.plan import Step
from cli.calls import summary
from cli.columns import Column
from cli.output import Format, emit
from cli.table import styled, table_lines
from cli.text import local_time, printable
from storage.file_state import path_text
from storage.reader import Row

_STYLES = {"remove": "red", "skipped": "yellow", "none": "dim"}
_SHOWN_OF_A_KIND = 40
_HEADINGS: dict[Kind, str] = {
    "lasting": "Commits, pushes and these commands on other machines are not taken back:",
    "unknown": "These calls are not covered. What they did to files is unknown, and is not taken back:",
    "outside": "Whatever these calls did outside the project, or in its excluded folders, is not taken back:",
}
_LATER = "This is not the latest prompt. Of these later calls, no saved change is left to take back:"
_UNNAMED = "changed while a call ran"


def show_plan(plan: undoing.UndoPlan, format: Format) -> None:
    rows = [_row(step) for step in plan.steps]
    if format != "table":
        emit(rows + _rows_of(plan.leftovers + plan.passed_over), format)
        return
    if prompt := plan.prompt:
        title = f"Prompt {prompt['id']}, {local_time(prompt['timestamp'])}:"
        print(f"{styled(title, 'bold')} {printable(summary(prompt))}\n")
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


def _show_leftovers(leftovers: list[Leftover]) -> None:
    for kind, heading in _HEADINGS.items():
        _show_list(heading, [each for each in leftovers if each.kind == kind], "dim" if kind == "outside" else "yellow")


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
    notes = (each.text + (f"; to revert it: {each.way_back}" if each.way_back else "") for each in leftovers)
    pairs = zip(leftovers, notes, strict=True)
    return [{"action": each.kind, "path": None, "conflict": None, "note": note} for each, note in pairs]


def _row(step: Step) -> Row:
    note = step.note
    if step.source:
        note = f"from {short(path_text(step.source))}"
    elif step.is_unnamed and not note:
        note = _UNNAMED
    return {"action": step.action, "path": step.wanted.path, "conflict": step.conflict or None, "note": note or None}


def _remark(row: Row) -> str:
    return f"CONFLICT: {row['conflict']}" if row["conflict"] else row["note"] or ""


def _abridged(rows: list[Row]) -> Iterator[Row]:
    """A plan of thousands of lines would hide the few that matter."""
    kinds: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        kinds.setdefault((row["action"], _remark(row)), []).append(row)
    for alike in kinds.values():
        yield from alike[:_SHOWN_OF_A_KIND]
        if rest := len(alike[_SHOWN_OF_A_KIND:]):
            yield alike[0] | {"path": f"… and {rest:,} more (--dry-run --format csv lists all)"}


def short(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), ""))
