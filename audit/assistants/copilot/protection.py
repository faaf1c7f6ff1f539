"""Whether a change to one of Copilot CLI's files switches our hooks off. It also obeys a project's `.claude`."""

import os
from functools import lru_cache
from typing import Any

from audit.assistants.copilot.folder import FOLDER_VARIABLE, copilot_folder
from audit.model.assistant import OUR_MARK, Env, HookFiles

OUR_FILE, SWITCH = "hooks/hook-audit.json", "disableAllHooks"
CLAUDES = (".claude/settings.json", ".claude/settings.local.json")

_USERS = ("settings.json", "config.json")
_PROJECTS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")
_ENDINGS = tuple(f"/{name}" for name in (*_PROJECTS, *(f".copilot/{name}" for name in (OUR_FILE, *_USERS))))


def hook_files(project: str, env: Env) -> HookFiles:
    return _hook_files(project, env.get(FOLDER_VARIABLE, ""), f"{env.get('HOME', '')}/.copilot")


@lru_cache(maxsize=8)
def _hook_files(project: str, chosen: str, default: str) -> HookFiles:
    folders = dict.fromkeys((os.path.normpath(copilot_folder({FOLDER_VARIABLE: chosen or default})), default))
    users = tuple(f"{folder}/{OUR_FILE}" for folder in folders)
    others = (f"{folder}/{name}" for folder in folders for name in _USERS)
    return HookFiles(users, (*users, *others, *(f"{project}/{name}" for name in _PROJECTS)))


def is_hook_file(path: str) -> bool:
    return path.endswith(_ENDINGS) or "/etc/github-copilot/policy.d/" in path


def holds_our_hooks(text: str) -> bool:
    return OUR_MARK in text


def weakens(path: str, before: str | None, after: str) -> bool:
    """A file with our hooks is ours alone, and even a comment makes the client skip it."""
    if OUR_MARK in (before or ""):
        return after != before
    old, new = as_read(path, before), as_read(path, after)
    return any(new.get(key) and new[key] != old.get(key) for key in (SWITCH, "disabledHooks"))


def as_read(path: str, text: str | None) -> dict[str, Any]:
    """The client allows comments in the user's settings, and passes over a project's that have one."""
    from audit.assistants.hook_file import readable_settings, strict_settings

    is_projects = path.endswith((*_PROJECTS, *CLAUDES))
    return (strict_settings(text) if is_projects else readable_settings(text)) or {}


def names_the_switch(command: str) -> bool:
    """Claude Code's adapter knows `disableAllHooks`."""
    return "disabledHooks" in command
