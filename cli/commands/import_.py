"""`audit import`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from audit.app.importing import import_history
from audit.assistants.registry import present
from audit.system.home import Home
from cli import opening, options
from cli.output import warn
from cli.progress import progress
from cli.text import count, printable
from storage.errors import Failure
from storage.journal import Journal

app = options.new_app()


@app.command()
def import_(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="An assistant's folder other than yours.")
    ] = None,
) -> None:
    """Read prompts, tool calls and token usage from your assistants' transcripts.

    It adds nothing twice, so you can interrupt it and run it again.
    """
    if folder and not folder.is_dir():
        raise Failure(f"{folder} is no folder; name an assistant's folder, such as ~/.claude")
    with opening.writing() as journal:
        if not run_import(journal, folder):
            raise typer.Exit(1)


def run_import(journal: Journal, folder: Path | None = None) -> bool:
    """Shows progress and a summary. False where a transcript could not be opened."""
    summary = import_history(Home.locate(), journal, opening.config(), folder, track=progress)
    added = {"prompt": summary.prompts, "tool call": summary.calls, "model response": summary.responses}
    if any(added.values()):
        prompts, calls, responses = (count(number, noun) for noun, number in added.items())
        print(f"Imported {prompts}, {calls} and the usage of {responses}.")
    elif summary.transcripts:
        print(f"Nothing new in {count(summary.transcripts, 'transcript')}.")
    else:
        folders = [folder] if folder else [each.transcripts.folder(os.environ) for each in present()]
        print(f"There are no transcripts in {printable(', '.join(map(str, folders)))}.")
    if summary.skipped_lines:
        print(f"Skipped {count(summary.skipped_lines, 'unreadable line')}.")
    if summary.unknown_lines:
        print(f"Skipped {count(summary.unknown_lines, 'line')} of an unknown type.")
    for problem in summary.problems:
        warn(f"{problem}; check its permissions and import again")
    return not summary.problems
