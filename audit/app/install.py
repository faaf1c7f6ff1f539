"""Setting the product up with the assistants, and taking it out again."""

import compileall
from contextlib import closing
from functools import partial
from pathlib import Path

import audit
import storage
from audit.assistants.registry import ASSISTANTS
from audit.hook import control, registration
from audit.model.assistant import InstallScope, Registration
from audit.system.home import Home
from storage import schema
from storage.disk import write_atomically
from storage.journal import Journal


def install(home: Home, scope: InstallScope, *, dry_run: bool) -> list[Registration]:
    """Settings that cannot be read stop it before anything is changed."""

    def register(dry_run: bool) -> list[Registration]:
        return [
            assistant.setup.install(scope, partial(registration.command, home, assistant), dry_run=dry_run)
            for assistant in ASSISTANTS.values()
        ]

    planned = register(dry_run=True)
    if dry_run:
        return planned
    _prepare(home)
    return register(dry_run=False)


def uninstall(home: Home, scope: InstallScope | None = None) -> list[Path]:
    """Returns the settings files that held our hooks."""
    changed = [path for assistant in ASSISTANTS.values() for path in assistant.setup.uninstall(scope)]
    control.stop(home)
    return changed


def _prepare(home: Home) -> None:
    """Everything that the registered command counts on."""
    home.make_private()
    with closing(Journal(home.journal)) as journal:
        schema.create(journal)
        schema.bring_up_to_date(journal)
    write_atomically(home.data / "launcher.py", (registration.CODE_FOLDER / "standby.py").read_bytes())
    for package in (audit, storage):  # uv writes no bytecode, and the first hook should not have to
        compileall.compile_dir(package.__path__[0], quiet=2)
