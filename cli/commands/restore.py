"""`audit restore`."""

from functools import partial
from typing import Annotated

import typer

from audit.app import restoring
from audit.files.versions import FileVersions
from audit.system.home import Home
from cli import opening, options
from cli.files import PathArgument, size
from cli.output import say

app = options.new_app()


@app.command()
def restore(
    path: PathArgument,
    version: Annotated[int, typer.Option(metavar="N", min=1, help="The number that `audit history` shows.")],
    to: Annotated[str | None, typer.Option(metavar="PATH", help="Write it there, and leave the file alone.")] = None,
    server: options.ServerFlag = False,
) -> None:
    """Put the exact bytes and mode of a version back. What it replaces is saved first.

    Example: `audit restore src/Controller.php --version 3`
    """
    home = Home.locate()
    with opening.history(server) as past:
        file = FileVersions(past, path)
        data, step = file.content(version), file.step_to_restore(version, to, partial(restoring.place_at, home))
    if step.found.equals(step.wanted):
        say(f"{step.name} is version {version} already.")
        return
    operation = restoring.restore(home, step, data)
    way_back = f" `audit undo --call {operation}` takes this back." if operation else ""
    say(f"Restored version {version} ({size(len(data))}) to {step.name}.{way_back}")
