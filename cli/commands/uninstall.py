"""`audit uninstall`."""

from typing import Annotated

import typer

from audit.app import install
from audit.model.assistant import InstallScope
from audit.system import machine
from audit.system.home import Home
from cli import options
from cli.output import say
from storage.errors import Failure

app = options.new_app()


@app.command(rich_help_panel="Set up")
def uninstall(
    scope: Annotated[
        InstallScope | None, typer.Option(help="Only these settings, instead of yours and this project's.")
    ] = None,
    assistant: options.Assistants = None,
    system: Annotated[bool, typer.Option("--system", help="As root: remove the system install.")] = False,
) -> None:
    """Remove the hooks and stop the worker. The journal stays."""
    if system:
        _uninstall_system()
        return
    home = Home.locate()
    changed = install.uninstall(home, scope, assistant or ())
    say(f"Removed the hooks from {', '.join(map(str, changed))}." if changed else "No hooks were registered.")
    if machine.is_installed():
        say("The system install's hooks stay; root removes them with `audit uninstall --system`.")
    if home.journal.exists():
        say(f"The journal stays at {home.journal}.")


def _uninstall_system() -> None:
    from audit.app import system_install  # with SQLAlchemy

    removed, kept, unshipped = system_install.uninstall()
    say(f"Removed {', '.join(map(str, removed))}. The journals stay." if removed else "There is no system install.")
    for path in kept:
        say(f"{path} stays, since you have written in it; delete it unless it should go on holding.")
    if unshipped:
        remedy = "once that is mended, run `audit install --system` and `audit uninstall --system` again"
        raise Failure(f"the last events of {', '.join(unshipped)} are not shipped or sent (see above); {remedy}")
