"""`audit uninstall`."""

from typing import Annotated

import typer

from audit import install
from audit.claude.settings import Scope, settings_paths
from audit.home import Home
from cli import options
from cli.output import say

app = options.new_app()


@app.command(rich_help_panel="Set up")
def uninstall(
    scope: Annotated[
        Scope | None, typer.Option(help="Only these settings, instead of yours and this project's.")
    ] = None,
) -> None:
    """Remove the hooks and stop the worker. The journal stays."""
    home = Home.locate()
    changed = install.uninstall(home, [settings_paths()[scope]] if scope else None)
    say(f"Removed the hooks from {', '.join(map(str, changed))}." if changed else "No hooks were registered.")
    if home.journal.exists():
        say(f"The journal stays at {home.journal}.")
