"""Our file among Copilot CLI's policies, whose hooks need no trust and resist `disableAllHooks`."""

import json
from pathlib import Path

from audit.assistants.copilot.setup import EVENTS, entry
from audit.assistants.managed_files import remove_own_file, write_own_file
from audit.model.assistant import HookCommand, Registration

PATH = Path("/etc/github-copilot/policy.d/hook-audit.json")


def install(command: HookCommand, *, dry_run: bool) -> Registration:
    policy = {"version": 1, "hooks": {event: [entry(command, event)] for event in EVENTS}}
    return Registration(PATH, len(EVENTS), write_own_file(PATH, json.dumps(policy, indent=2), dry_run))


def is_switched_off_by(users_settings: str) -> bool:
    return False


def uninstall() -> list[Path]:
    return remove_own_file(PATH)
