"""`audit import`."""

from pathlib import Path
from typing import Annotated

import typer

from audit.claude.message import claude_folder
from audit.home import Home
from audit.usage.importing import import_history
from audit.usage.prices import Prices
from cli import opening, options
from cli.output import say
from cli.progress import progress
from cli.text import count, printable
from storage.errors import Failure
from storage.journal import Journal

app = options.new_app()


@app.command(rich_help_panel="Set up")
def import_(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A Claude Code folder other than yours.")
    ] = None,
) -> None:
    """Read prompts, tool calls and token usage from Claude Code's transcripts.

    It adds nothing twice, so you can interrupt it and run it again.
    """
    if folder and not folder.is_dir():
        raise Failure(f"{folder} is no folder; name a Claude Code folder, such as ~/.claude")
    with opening.writing() as journal:
        if not run_import(journal, folder):
            raise typer.Exit(1)


def run_import(journal: Journal, folder: Path | None = None) -> bool:
    """Shows progress and a summary. False where a transcript could not be opened."""
    summary = import_history(journal, opening.config(), folder, track=progress)
    added = {"prompt": summary.prompts, "tool call": summary.calls, "model response": summary.responses}
    if any(added.values()):
        prompts, calls, responses = (count(number, noun) for noun, number in added.items())
        print(f"Imported {prompts}, {calls} and the usage of {responses}.")
        Prices(Home.locate(), {}).look_up(journal.reader().tuples("SELECT DISTINCT model, speed FROM model_sums"))
    elif summary.transcripts:
        print(f"Nothing new in {count(summary.transcripts, 'transcript')}.")
    else:
        print(f"There are no transcripts in {printable(str(folder or claude_folder()))}.")
    if summary.skipped_lines:
        print(f"Skipped {count(summary.skipped_lines, 'unreadable line')}.")
    for problem in summary.problems:
        say(f"audit: {problem}; check its permissions and import again")
    return not summary.problems
