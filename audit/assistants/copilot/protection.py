"""Whether a change to one of Copilot CLI's files switches our hooks off. It also obeys a project's `.claude`."""

import os

from audit.model.assistant import OUR_MARK, Env, HookFiles

OUR_FILE, SWITCH = "hooks/hook-audit.json", "disableAllHooks"

_USERS = ("settings.json", "config.json")
_PROJECTS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")
_ENDINGS = tuple(f"/{name}" for name in (*_PROJECTS, *(f".copilot/{name}" for name in (OUR_FILE, *_USERS))))


def hook_files(project: str, env: Env) -> HookFiles:
    default = f"{env.get('HOME', '')}/.copilot"
    folders = dict.fromkeys((os.path.normpath(env.get("COPILOT_HOME") or default), default))
    users = tuple(f"{folder}/{OUR_FILE}" for folder in folders)
    others = (f"{folder}/{name}" for folder in folders for name in _USERS)
    return HookFiles(users, (*users, *others, *(f"{project}/{name}" for name in _PROJECTS)))


def is_hook_file(path: str) -> bool:
    return path.endswith(_ENDINGS) or "/etc/github-copilot/policy.d/" in path


def holds_our_hooks(text: str) -> bool:
    return OUR_MARK in text


def weakens(path: str, before: str | None, after: str) -> bool:
    """A file with our hooks is ours alone, and even a comment makes the client skip it."""
    from audit.assistants.hook_file import readable_settings

    if OUR_MARK in (before or ""):
        return after != before
    old, new = readable_settings(before) or {}, readable_settings(after) or {}
    return any(new.get(key) and new[key] != old.get(key) for key in (SWITCH, "disabledHooks"))


def names_the_switch(command: str) -> bool:
    """Claude Code's adapter knows `disableAllHooks`."""
    return "disabledHooks" in command
