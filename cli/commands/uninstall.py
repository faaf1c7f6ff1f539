"""`audit uninstall`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from audit.app import install
from audit.model.assistant import InstallScope
from audit.model.paths import expand
from audit.system import machine
from audit.system.home import Home
from cli import opening, options
from cli.output import say
from storage.errors import Failure

app = options.new_app()


@app.command()
def uninstall(
    scope: Annotated[
        InstallScope | None, typer.Option(help="Only these settings, instead of yours and this project's.")
    ] = None,
    assistant: options.Assistants = None,
    system: Annotated[bool, typer.Option("--system", help="As root: remove the system install.")] = False,
) -> None:
    """Remove the hooks and stop the worker. The journal stays."""
    if system and (assistant or scope):
        raise typer.BadParameter("it covers every assistant and project", param_hint="--system")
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
    if not install.has_hooks():
        _say_what_stays(home)


def _say_what_stays(home: Home) -> None:
    folders = {home.config: "your configuration"}
    folders[home.data] = "the journal, with saved files such as .env unredacted, its search index and caches"
    with suppress(Failure):  # a mistake in the configuration must not keep anyone from uninstalling
        folders[Path(expand(opening.config().handover.dir))] = "hand-over scripts, unredacted, perhaps among your own"
    if left := [f"  {folder}: {what}" for folder, what in folders.items() if folder.exists()]:
        say("\n".join(["To remove everything, delete what is in these folders:", *left]))


def _uninstall_system() -> None:
    from audit.app import system_install  # with SQLAlchemy

    removed, kept, unshipped = system_install.uninstall()
    say(f"Removed {', '.join(map(str, removed))}. The journals stay." if removed else "There is no system install.")
    if removed:
        say("Restart the assistants' open sessions, which may go on calling the hooks.")
    for path in kept:
        say(f"{path} stays, since you have written in it; delete it unless it should go on holding.")
    if unshipped:
        remedy = (
            "if this machine is revoked, they stay here and nothing is left to do; otherwise mend that, "
            "then run `audit install --system` and `audit uninstall --system` again"
        )
        raise Failure(f"the last events of {', '.join(unshipped)} are not shipped or sent (see above); {remedy}")
