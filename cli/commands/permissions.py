"""`audit permissions`."""

import os
import stat
from collections.abc import Iterator
from typing import Annotated

import typer

from audit.files.ownership import Trees
from audit.system.home import Home
from cli import opening, options
from cli.output import emit, say
from cli.progress import progress
from cli.text import count
from storage.errors import Failure
from storage.file_state import path_text
from storage.reader import Row

app = options.new_app(help="Owner and mode below the paths of `[[permissions]]`.")

_SHOWN_PROBLEMS = 20


@app.callback(rich_help_panel="Undo")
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
    if not (rules := opening.config().permissions):
        raise Failure(f"{Home.locate().config_file} has no [[permissions]] entry; add one with `path` and `owner`")
    trees = Trees(rules)
    rows = list(_fixed(trees, dry_run))
    if dry_run or format != "table":
        emit(rows, format)
    say(f"{'Would fix' if dry_run else 'Fixed'} {count(len(rows), 'path')} in {', '.join(trees.roots())}.")
    for problem in trees.problems[:_SHOWN_PROBLEMS]:
        say(problem)
    if trees.problems:
        raise Failure(f"{count(len(trees.problems), 'path')} could not be fixed; changing an owner takes root")


def _fixed(trees: Trees, dry_run: bool) -> Iterator[Row]:
    for root in trees.roots():
        if not os.path.isdir(root):
            raise Failure(f"{root} is no folder; correct `path` in [[permissions]]")
        for path, status in progress(trees.walk(root), "Fixing"):
            if fixed := trees.fix(path, status, dry_run=dry_run):
                was = status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)
                yield {"path": path_text(path), "was": "{}:{} {:o}".format(*was), "now": "{}:{} {:o}".format(*fixed)}
