"""Whether a change to one of Claude Code's settings files switches our hooks off."""

import re
from functools import lru_cache
from pathlib import Path

from audit.assistants.claude.folder import FOLDER_VARIABLE, claude_folder
from audit.assistants.claude.settings import SWITCHES, Settings
from audit.assistants.claude.silencing import VARIABLES, silencing_variables, wrong_type
from audit.model.assistant import OUR_MARK, Env, HookFiles
from storage.errors import Failure

_SWITCHING_OFF = r"disableAllHooks(?![\s\\\"':=]*false\b(?!.{0,40}true))"


def hook_files(project: str, env: Env) -> HookFiles:
    return _hook_files(project, env.get(FOLDER_VARIABLE, ""), env.get("HOME", ""))


def is_hook_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if name in ("settings.json", "settings.local.json"):
        return folder.endswith("/.claude")
    return name == "managed-settings.json" or folder.endswith("/managed-settings.d")


def holds_our_hooks(text: str) -> bool:
    return OUR_MARK in text


def weakens(path: str, before: str | None, after: str) -> bool:
    """The client ignores a file that is no valid JSON, and with it the hooks in it."""
    old, new = _parsed(before or ""), _parsed(after)
    had_hooks, has_hooks = OUR_MARK in (before or ""), OUR_MARK in after
    if new is None:
        return had_hooks and (old is not None or not has_hooks)
    if any(new.values.get(key) and not (old and old.values.get(key)) for key in SWITCHES):
        return True
    if set(silencing_variables(new.values.get("env"))) - set(silencing_variables(old and old.values.get("env"))):
        return True
    if had_hooks and wrong_type(new.values) and not (old and wrong_type(old.values)):
        return True
    if old is None:
        return had_hooks and not has_hooks
    kept = list(new.handlers())
    return any(OUR_MARK in str(handler) and handler not in kept for handler in old.handlers())


def names_the_switch(command: str) -> bool:
    return re.search(_SWITCHING_OFF, command) is not None or any(name in command for name in VARIABLES)


@lru_cache(maxsize=8)
def _hook_files(project: str, folder: str, home: str) -> HookFiles:
    chosen = claude_folder({FOLDER_VARIABLE: folder or f"{home}/.claude"})
    users = (f"{chosen}/settings.json", f"{home}/.claude/settings.json")
    return HookFiles(users, (*users, f"{project}/.claude/settings.json", f"{project}/.claude/settings.local.json"))


def _parsed(text: str) -> Settings | None:
    try:
        return Settings(Path(), text.encode(errors="replace"))
    except Failure:
        return None
