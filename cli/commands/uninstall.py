"""`audit uninstall`."""

from typing import Annotated

import typer

from audit.app import install
from audit.model.assistant import InstallScope
from audit.system.home import Home
from cli import options
from cli.output import say

app = options.new_app()


@app.command(rich_help_panel="Set up")
def uninstall(
    scope: Annotated[
        InstallScope | None, typer.Option(help="Only these settings, instead of yours and this project's.")
    ] = None,
    assistant: options.Assistants = None,
) -> None:
    """Remove the hooks and stop the worker. The journal stays."""
    home = Home.locate()
    changed = install.uninstall(home, scope, assistant or ())
    say(f"Removed the hooks from {', '.join(map(str, changed))}." if changed else "No hooks were registered.")
    if home.journal.exists():
        say(f"The journal stays at {home.journal}.")
