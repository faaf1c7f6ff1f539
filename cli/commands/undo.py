"""`audit undo`."""

import os
import re
from collections.abc import Iterator
from typing import Annotated

import typer

from audit.app import undo as undoing
from audit.app.opening import machines
from audit.files.operation import Operation
from audit.files.plan import Step
from audit.system.home import Home
from cli import opening, options
from cli.asking import confirm
from cli.output import say
from cli.progress import spinner
from cli.text import abridged, count, printable
from cli.undo_plan import git_goes_first, left_by_hand, short, show_plan, show_refusal
from storage.errors import Failure
from storage.file_state import path_text

_ID = r"\d+|(undo|restore)-[0-9a-f]{8}"

app = options.new_app()


@app.command()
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

    To redo, give `--call` the id that an undo has printed.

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
        try:
            with spinner("Planning"):
                undoing.settle_open_calls(Home.locate(), journal)
                plan = undoing.plan_undo(journal.reader(), wanted, machines(Home.locate()))
        except undoing.LaterPromptActed as refusal:
            show_refusal(refusal.leftovers, format)
            raise
        except undoing.NothingToUndo:
            _refuse_ids(paths or [])
            raise
        show_plan(plan, wanted, format)
        if not force:
            _refuse_conflicts(plan.steps)
            _refuse_absent_machines(plan)
        if dry_run:
            return
        if not yes and not confirm("Take this back?"):
            raise Failure("nothing was changed; answer y, or give --yes")
        with spinner("Taking it back"):
            operation = undoing.undo(Home.locate(), journal, plan)
    _report(operation, plan)


def _refuse_ids(paths: list[str]) -> None:
    for word in paths:
        if re.fullmatch(_ID, word) and not os.path.lexists(word):
            raise Failure(f"there is no file `{word}`; did you mean `audit undo --call {word}`?")


def _refuse_absent_machines(plan: undoing.UndoPlan) -> None:
    if absence := _absence(plan):
        has_a_rest = not all(step.absent_machine for step in plan.steps)
        forced = "; --force takes the rest back now" if has_a_rest else ""
        raise Failure(f"nothing was changed, since {absence}{forced}")


def _absence(plan: undoing.UndoPlan) -> str:
    machines = sorted({step.absent_machine for step in plan.steps} - {""})
    again = f"`audit undo --call {plan.subject['id']}`" if plan.subject and not plan.is_of_some_paths else "this again"
    return f"{', '.join(machines)} cannot be reached; run {again} once that is mended" if machines else ""


def _refuse_conflicts(steps: list[Step]) -> None:
    if paths := [short(step.wanted.path) for step in steps if step.conflict]:
        cause = f"later work on {abridged(paths, 3)} would be replaced"
        raise Failure(f"nothing was changed, since {cause}; --force saves it and goes on")


def _report(operation: Operation, plan: undoing.UndoPlan) -> None:
    steps = plan.steps
    for path, names in operation.kept_folders.items():
        say(f"Kept the folder {short(path_text(path))}, which holds {abridged(list(map(path_text, names)), 3)}.")
    for path, problem in operation.problems.items():
        say(f"{short(path_text(path))}: {problem}")
    if operation.problems:
        raise Failure(f"{count(len(operation.problems), 'path')} could not be put back; mend that and run this again")
    done = sum(step.action not in ("none", "skipped") for step in steps) - len(operation.kept_folders)
    skipped = sum(step.action == "skipped" for step in steps)
    way_back = f" `audit undo --call {operation.id}` takes this back." if done else ""
    say(f"Put {count(done, 'path')} back{f', and skipped {skipped:,}' if skipped else ''}.{way_back}")
    if left := left_by_hand(plan.leftovers):
        say(f"Left to mend by hand, as listed above: {left}.")
    if done and git_goes_first(plan.leftovers):
        say("To run Git's commands now, take this undo back first: Git refuses them over changed files.")
    if shortfalls := list(_shortfalls(operation, plan)):
        raise Failure("; ".join(shortfalls))


def _shortfalls(operation: Operation, plan: undoing.UndoPlan) -> Iterator[str]:
    if absence := _absence(plan):
        yield absence
    if unsaved := [each for each in plan.leftovers if each.kind == "unsaved"]:
        yield f"what {count(len(unsaved), 'command')} did to files on other machines is not taken back"
    if skipped := [step for step in plan.steps if step.action == "skipped" and not step.absent_machine]:
        can_be_forced = any(step.can_be_forced for step in skipped)
        forced = ", and --force takes those that were saved" if can_be_forced else ""
        yield f"{count(len(skipped), 'path')} could not be taken back; the plan says why{forced}"
    if operation.kept_folders:
        yield f"{count(len(operation.kept_folders), 'new folder')} had to stay"
    if uncovered := {each.call_id for each in plan.leftovers if each.kind == "unknown"}:
        yield f"the project may not be as it was, with {count(len(uncovered), 'call')} not covered"
    if plan.older:
        yield f"`audit undo --call {plan.older}` goes on to the prompt before"
