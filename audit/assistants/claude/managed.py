"""Our file among Claude Code's managed settings, whose hooks no user's or project's settings can switch off."""

import json
from pathlib import Path

from audit.assistants.claude.settings import EVENTS, MANAGED
from audit.assistants.claude.setup import group
from audit.assistants.managed_files import remove_own_file, write_own_file
from audit.model.assistant import HookCommand, Registration

PATH = MANAGED / "managed-settings.d/hook-audit.json"


def install(command: HookCommand, *, dry_run: bool) -> Registration:
    hooks = {event: [group(command, event)] for event in EVENTS}
    return Registration(PATH, len(EVENTS), write_own_file(PATH, json.dumps({"hooks": hooks}, indent=2), dry_run))


def is_switched_off_by(users_settings: str) -> bool:
    return False


def uninstall() -> list[Path]:
    return remove_own_file(PATH)
