"""`audit restore`."""

from contextlib import nullcontext
from typing import Annotated

import typer

from audit.files.operation import Operation
from audit.files.versions import History
from audit.home import Home
from cli import opening, options
from cli.files import PathArgument, size
from cli.output import say
from storage.errors import Failure
from storage.journal import Journal
from storage.schema import create

app = options.new_app()


@app.command(rich_help_panel="Undo")
def restore(
    path: PathArgument,
    version: Annotated[int, typer.Option(metavar="N", min=1, help="The number that `audit history` shows.")],
    to: Annotated[str | None, typer.Option(metavar="PATH", help="Write it there, and leave the file alone.")] = None,
    server: options.ServerFlag = False,
) -> None:
    """Put the exact bytes and mode of a version back. What it replaces is saved first.

    Example: `audit restore src/Controller.php --version 3`
    """
    with opening.source(server) as source:
        file = History(source, path)
        data, step = file.content(version), file.step_to_restore(version, to or path)
    if step.found.equals(step.wanted):
        say(f"{step.path} is version {version} already.")
        return
    if step.found.kind != "absent":  # --server needs no journal, but what is replaced does
        create(Journal(Home.locate().journal))
    with opening.writing() if Home.locate().journal.exists() else nullcontext() as journal:
        operation = Operation("restore", journal, opening.config().redactor, lambda _: data)
        operation.run([step])
    for problem in operation.problems.values():
        raise Failure(f"{step.path} was not restored ({problem}); check its folder's permissions and the free space")
    way_back = f" `audit undo --call {operation.id}` takes this back." if journal else ""
    say(f"Restored version {version} ({size(len(data))}) to {step.path}.{way_back}")
