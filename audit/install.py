"""Setting the product up with Claude Code, and taking it out again."""

import compileall
from contextlib import closing
from pathlib import Path

import audit
import storage
from audit.claude.settings import EVENTS, Settings, settings_paths
from audit.home import Home
from audit.hook import control, registration
from storage import schema
from storage.disk import write_atomically
from storage.journal import Journal


def with_hooks(home: Home, path: Path) -> Settings:
    """The settings as they should be, not yet saved."""
    settings = Settings(path)
    for event in EVENTS:
        settings.set_handler(event, registration.handler(home, event), registration.is_ours)
    return settings


def prepare(home: Home) -> None:
    """Everything that the registered command counts on."""
    home.make_private()
    with closing(Journal(home.journal)) as journal:
        schema.create(journal)
        schema.bring_up_to_date(journal)
    write_atomically(home.data / "launcher.py", (registration.CODE_FOLDER / "standby.py").read_bytes())
    for package in (audit, storage):  # uv writes no bytecode, and the first hook should not have to
        compileall.compile_dir(package.__path__[0], quiet=2)


def uninstall(home: Home, paths: list[Path] | None = None) -> list[Path]:
    """Returns the settings files that held our hooks."""
    changed = []
    for path in paths or settings_paths().values():
        settings = Settings(path)
        settings.remove_handlers(registration.is_ours)
        if settings.is_changed:
            settings.save()
            changed.append(path)
    control.stop(home)
    return changed
