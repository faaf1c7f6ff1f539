"""Setting the product up with the assistants, and taking it out again."""

import os
import shutil
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from importlib.util import cache_from_source
from pathlib import Path

import audit
import storage
from audit.app import oversight
from audit.assistants.registry import ASSISTANTS, DEFAULT, present
from audit.files.mirror.shelf import Shelf
from audit.hook import control, registration
from audit.model.assistant import Assistant, InstallScope, Registration
from audit.system import machine
from audit.system.background import worker_pid
from audit.system.home import Home
from storage import schema
from storage.disk import write_atomically
from storage.errors import Failure
from storage.journal import Journal

_STANDBY = registration.CODE_FOLDER / "standby.py"


def refuse_under_system_install() -> None:
    if machine.is_installed():
        raise Failure("root has installed the hooks for every user already; `audit doctor` checks them")


def chosen(names: Sequence[str], scope: InstallScope) -> list[Assistant]:
    """Those named, else all that the user has and that can be hooked in this scope."""
    named = [ASSISTANTS[name] for name in dict.fromkeys(names)]
    for assistant in named:
        if scope not in assistant.setup.SCOPES:
            raise Failure(f"{assistant.title} is hooked for all your projects at once; leave out --scope")
    return named or [assistant for assistant in present() if scope in assistant.setup.SCOPES] or [DEFAULT]


def install(home: Home, assistants: Sequence[Assistant], scope: InstallScope, *, dry_run: bool) -> list[Registration]:
    """Settings that cannot be read stop it before anything is changed."""

    def register(dry_run: bool) -> list[Registration]:
        return [
            assistant.setup.install(scope, partial(registration.command, home, assistant), dry_run=dry_run)
            for assistant in assistants
        ]

    planned = register(dry_run=True)
    if dry_run:
        return planned
    _prepare(home)
    registrations = register(dry_run=False)
    oversight.note_install(home, scope)
    return registrations


def uninstall(home: Home, scope: InstallScope | None = None, names: Sequence[str] = ()) -> list[Path]:
    """Returns the settings files that held our hooks."""
    changed = [path for name in names or ASSISTANTS for path in ASSISTANTS[name].setup.uninstall(scope)]
    with control.stopping(home):
        oversight.note_uninstall(home)
    if not has_hooks():
        Shelf(home).clear()
    return changed


def has_hooks() -> bool:
    """As far as can be seen from here: another project's settings may have some."""
    return machine.is_installed() or any(each.setup.is_registered() for each in ASSISTANTS.values())


def _prepare(home: Home) -> None:
    """Everything that the registered command counts on."""
    home.make_private()
    with closing(Journal(home.journal)) as journal:
        schema.create(journal)
        schema.bring_up_to_date(journal)
    deploy_standby(home.data / "launcher.py", 0o600)
    if not os.path.exists(cache_from_source(_STANDBY)):  # nothing imports it, so it is compiled only with all the rest
        compile_code()
    if not worker_pid(home):
        shutil.rmtree(home.bytecode, ignore_errors=True)  # in case it is damaged; the next worker writes it


def deploy_standby(path: Path, mode: int) -> None:
    write_atomically(path, _STANDBY.read_bytes(), mode)


def compile_code() -> None:
    """uv writes no bytecode, and a hook has no time to, and perhaps no right."""
    import compileall

    for package in (storage, audit):
        compileall.compile_dir(package.__path__[0], quiet=2)
