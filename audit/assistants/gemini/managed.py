"""Our hooks in Gemini CLI's system settings, which also keep a user or project from switching all hooks off."""

from pathlib import Path

from audit.assistants import json_text
from audit.assistants.gemini.folder import NAME, SYSTEM_FOLDER
from audit.assistants.gemini.setup import EVENTS, entry
from audit.assistants.gemini.switches import switches_in
from audit.assistants.hook_file import HookFile, readable_settings, settings_in, text_in
from audit.assistants.managed_files import install_as_guest, remove_empty_folders
from audit.model.assistant import HookCommand, Registration
from storage.disk import rewrite

PATH = Path(SYSTEM_FOLDER, "settings.json")

_FILE = HookFile(NAME, lambda: PATH, EVENTS, entry)
_SWITCHES, _PINNED = "hooksConfig", {"enabled": True}


def install(command: HookCommand, *, dry_run: bool) -> Registration:
    done = install_as_guest(_FILE, command, dry_run=dry_run)
    if not dry_run and _SWITCHES not in settings_in(text := text_in(PATH)):
        rewrite(PATH, json_text.with_item(text, [], _SWITCHES, _PINNED).encode())
    return done


def is_switched_off_by(users_settings: str) -> bool:
    """The lists of disabled hooks are joined, so the system's settings cannot overrule a user's."""
    return f"{_SWITCHES}.disabled" in switches_in(readable_settings(users_settings) or {})


def uninstall() -> list[Path]:
    if _FILE.is_registered() and settings_in(text := text_in(PATH)).get(_SWITCHES) == _PINNED:
        rewrite(PATH, json_text.without(text, [_SWITCHES]).encode())
    changed = _FILE.uninstall(None)
    remove_empty_folders(PATH)
    return changed
