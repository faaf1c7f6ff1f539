"""`audit undo`."""

import os
from collections.abc import Iterator
from typing import Annotated

import typer

from audit.app import undo as undoing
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
_UNKNOWN = "What these commands did to files is unknown, and is not taken back:"
_LATER = "This is not the latest prompt. What these later commands did to files is unknown, and is not taken back:"


@app.command(rich_help_panel="Undo")
def undo(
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
        os.getcwd(), call and printable(call), session and printable(session), options.time_of(since, "--since")
    )
    with opening.writing() as journal:
        plan = undoing.plan_undo(journal.reader(), wanted)
        steps = plan.steps
        _show(plan, format)
        if not force:
            _refuse_conflicts(steps)
        if dry_run:
            return
        if not yes and not confirm("Take this back?"):
            raise Failure("nothing was changed; answer y, or give --yes")
        operation = undoing.undo(Home.locate(), journal, plan)
    _report(operation, steps)


def _show(plan: undoing.UndoPlan, format: Format) -> None:
    rows = [_row(step) for step in plan.steps]
    unknown = {_UNKNOWN: plan.unknown, _LATER: plan.passed_over}
    if format != "table":
        texts = (text for commands in unknown.values() for _, text in commands)
        others = [{"action": "unknown", "path": None, "conflict": None, "note": text} for text in texts]
        emit(rows + others, format)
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
    for heading, commands in unknown.items():
        if commands:
            print(styled(f"\n{heading}", "yellow"))
            print(*(f"  {styled(f'{id:>4}', 'dim')}  {printable(text)}" for id, text in commands), sep="\n")
    print(flush=True)


def _row(step: Step) -> Row:
    note = f"from {_short(path_text(step.source))}" if step.source else step.note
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


def _report(operation: Operation, steps: list[Step]) -> None:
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
