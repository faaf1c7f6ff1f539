"""`audit permissions`."""

from typing import Annotated

import typer

from audit.app.permissions import fix_trees
from audit.system.home import Home
from cli import options
from cli.output import emit, say
from cli.progress import progress
from cli.text import count
from storage.errors import Failure

app = options.new_app(help="Owner and mode below the paths of `[[permissions]]`.")

_SHOWN_PROBLEMS = 20


@app.callback()
def permissions() -> None:
    pass


@app.command()
def fix(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would change, and change nothing.")] = False,
    format: options.FormatOption = "table",
) -> None:
    """Give every file and folder in each tree its owner and mode, once.

    Example: `audit permissions fix --dry-run`
    """
    roots, rows, problems = fix_trees(Home.locate(), dry_run=dry_run, track=lambda paths: progress(paths, "Fixing"))
    if dry_run or format != "table":
        emit(rows, format)
    say(f"{'Would fix' if dry_run else 'Fixed'} {count(len(rows), 'path')} in {', '.join(roots)}.")
    for problem in problems[:_SHOWN_PROBLEMS]:
        say(problem)
    if problems:
        raise Failure(f"{count(len(problems), 'path')} could not be fixed; changing an owner takes root")
