"""`audit undo`."""

import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from audit.app import undo as undoing
from audit.files.leftovers import Kind, Leftover
from audit.files.operation import Operation
from audit.files.plan import Step
from audit.system.home import Home
from cli import opening, options
from cli.asking import confirm
from cli.calls import summary
from cli.columns import Column
from cli.output import Format, emit, say
from cli.table import styled, table_lines
from cli.text import count, local_time, printable
from storage.errors import Failure
from storage.file_state import path_text
from storage.reader import Row

app = options.new_app()

_STYLES = {"remove": "red", "skipped": "yellow", "none": "dim"}
_SHOWN_OF_A_KIND = 40
_HEADINGS: dict[Kind, str] = {
    "lasting": "Commits, pushes and these commands on other machines are not taken back:",
    "unknown": "These calls are not covered. What they did to files is unknown, and is not taken back:",
    "outside": "Whatever these calls did outside the project, or in its excluded folders, is not taken back:",
}
_LATER = "This is not the latest prompt. Of these later calls, no saved change is left to take back:"
_UNNAMED = "changed while a call ran"


@app.command(rich_help_panel="Undo")
def undo(
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Only these files or folders.")] = None,
    call: Annotated[str | None, typer.Option(metavar="ID", help="This call, prompt, undo or restore.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="All of this session.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="All in this project since then.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Also replace later work; it is saved first.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    format: options.FormatOption = "table",
) -> None:
    """Take back what the latest prompt did to files. Repeat it to step further back.

    Example: `audit undo --since 30m`
    """
    if [call, session, since].count(None) < 2:
        raise typer.BadParameter("give only one of --call, --session and --since")
    wanted = undoing.Wanted(
        os.getcwd(),
        call and printable(call),
        session and printable(session),
        options.time_of(since, "--since"),
        undoing.real_paths(paths or ()),
        force,
    )
    with opening.writing() as journal:
        undoing.settle_open_calls(Home.locate(), journal)
        try:
            plan = undoing.plan_undo(journal.reader(), wanted, undoing.machines(Home.locate()))
        except undoing.LaterPromptActed as refusal:
            if format == "table":
                _show_leftovers(refusal.leftovers)
            else:
                emit(_rows_of(refusal.leftovers), format)
            raise
        steps = plan.steps
        _show(plan, format)
        if not force:
            _refuse_conflicts(steps)
        if dry_run:
            return
        if not yes and not confirm("Take this back?"):
            raise Failure("nothing was changed; answer y, or give --yes")
        operation = undoing.undo(Home.locate(), journal, plan)
    _report(operation, plan)


def _show(plan: undoing.UndoPlan, format: Format) -> None:
    rows = [_row(step) for step in plan.steps]
    if format != "table":
        emit(rows + _rows_of(plan.leftovers + plan.passed_over), format)
        return
    if prompt := plan.prompt:
        title = f"Prompt {prompt['id']}, {local_time(prompt['timestamp'])}:"
        print(f"{styled(title, 'bold')} {printable(summary(prompt))}\n")
    columns = [
        Column("", lambda row: row["action"], style=lambda row: _STYLES.get(row["action"], "green")),
        Column("", lambda row: _short(row["path"])),
        Column("", _remark, style=lambda row: "bold red" if row["conflict"] else "dim"),
    ]
    print(*(f"  {line}" for line in table_lines(list(_abridged(rows)), columns, header=False)), sep="\n")
    print()
    _show_leftovers(plan.leftovers)
    _show_list(_LATER, plan.passed_over, "yellow")
    sys.stdout.flush()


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
        note = f"from {_short(path_text(step.source))}"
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


def _short(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def _refuse_conflicts(steps: list[Step]) -> None:
    if paths := [_short(step.wanted.path) for step in steps if step.conflict]:
        named = ", ".join(paths[:3]) + (f" and {len(paths) - 3:,} more" if paths[3:] else "")
        raise Failure(
            f"nothing was changed, since later work on {named} would be replaced; --force saves it and goes on"
        )


def _report(operation: Operation, plan: undoing.UndoPlan) -> None:
    steps = plan.steps
    for path in operation.kept_folders:
        say(f"Kept the folder {_short(path_text(path))}, which holds other files.")
    for path, problem in operation.problems.items():
        say(f"{_short(path_text(path))}: {problem}")
    if operation.problems:
        raise Failure(f"{count(len(operation.problems), 'path')} could not be put back; mend that and run this again")
    done = sum(step.action not in ("none", "skipped") for step in steps) - len(operation.kept_folders)
    skipped = sum(step.action == "skipped" for step in steps)
    way_back = f" `audit undo --call {operation.id}` takes this back." if done else ""
    say(f"Put {count(done, 'path')} back{f', and skipped {skipped:,}' if skipped else ''}.{way_back}")
    if any(each.kind == "lasting" for each in plan.leftovers):
        say("The commits, pushes and changes on other machines above are not taken back.")
    if shortfalls := list(_shortfalls(operation, plan)):
        raise Failure("; ".join(shortfalls))


def _shortfalls(operation: Operation, plan: undoing.UndoPlan) -> Iterator[str]:
    if skipped := [step for step in plan.steps if step.action == "skipped"]:
        can_be_forced = any(step.can_be_forced and not step.conflict for step in skipped)
        forced = ", and --force takes those that were saved" * can_be_forced
        yield f"{count(len(skipped), 'path')} could not be taken back; the plan says why{forced}"
    if operation.kept_folders:
        yield f"{count(len(operation.kept_folders), 'new folder')} had to stay"
    if uncovered := {each.call_id for each in plan.leftovers if each.kind == "unknown"}:
        yield f"the project may not be as it was, with {count(len(uncovered), 'call')} not covered"
