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
from cli.output import say
from cli.text import count, printable
from cli.undo_plan import short, show_plan, show_refusal
from storage.errors import Failure
from storage.file_state import path_text

app = options.new_app()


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
            show_refusal(refusal.leftovers, format)
            raise
        steps = plan.steps
        show_plan(plan, format)
        if not force:
            _refuse_conflicts(steps)
        if dry_run:
            return
        if not yes and not confirm("Take this back?"):
            raise Failure("nothing was changed; answer y, or give --yes")
        operation = undoing.undo(Home.locate(), journal, plan)
    _report(operation, plan)


def _refuse_conflicts(steps: list[Step]) -> None:
    if paths := [short(step.wanted.path) for step in steps if step.conflict]:
        named = ", ".join(paths[:3]) + (f" and {len(paths) - 3:,} more" if paths[3:] else "")
        raise Failure(
            f"nothing was changed, since later work on {named} would be replaced; --force saves it and goes on"
        )


def _report(operation: Operation, plan: undoing.UndoPlan) -> None:
    steps = plan.steps
    for path in operation.kept_folders:
        say(f"Kept the folder {short(path_text(path))}, which holds other files.")
    for path, problem in operation.problems.items():
        say(f"{short(path_text(path))}: {problem}")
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
        forced = ", and --force takes those that were saved" if can_be_forced else ""
        yield f"{count(len(skipped), 'path')} could not be taken back; the plan says why{forced}"
    if operation.kept_folders:
        yield f"{count(len(operation.kept_folders), 'new folder')} had to stay"
    if uncovered := {each.call_id for each in plan.leftovers if each.kind == "unknown"}:
        yield f"the project may not be as it was, with {count(len(uncovered), 'call')} not covered"
