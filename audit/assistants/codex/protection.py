"""Whether a change to one of Codex's files switches our hooks off, or costs them their trust."""

import os
import re
from functools import lru_cache

from audit.assistants.codex.folder import FOLDER_VARIABLE, codex_folder
from audit.model.assistant import OUR_MARK, Env, HookFiles

_FILES = ("hooks.json", "config.toml")
_SWITCHING_OFF = r"""hooks[\s\\"']*=\s*false|allow_managed_hooks_only"""


def hook_files(project: str, env: Env) -> HookFiles:
    return _hook_files(project, env.get(FOLDER_VARIABLE, ""), f"{env.get('HOME', '')}/.codex")


@lru_cache(maxsize=8)
def _hook_files(project: str, chosen: str, default: str) -> HookFiles:
    folders = dict.fromkeys((os.path.normpath(codex_folder({FOLDER_VARIABLE: chosen or default})), default))
    users = tuple(f"{folder}/{name}" for folder in folders for name in _FILES)
    return HookFiles(users, (*users, f"{project}/.codex/config.toml"))


def is_hook_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder.endswith(("/.codex", "/etc/codex")) and (name == "hooks.json" or name.endswith(".toml"))


def holds_our_hooks(text: str) -> bool:
    return OUR_MARK in text or "trusted_hash" in text


def weakens(path: str, before: str | None, after: str) -> bool:
    return (_weakens_config if path.endswith(".toml") else _weakens_hooks)(before, after)


def names_the_switch(command: str) -> bool:
    return re.search(_SWITCHING_OFF, command) is not None


def _weakens_hooks(before: str | None, after: str) -> bool:
    """Trust goes with an entry's position."""
    from audit.assistants.codex.config import flaw_of_hooks
    from audit.assistants.hook_file import ours_in, readable_settings

    if not (ours := list(ours_in(readable_settings(before) or {}))):
        return False
    kept = list(ours_in(readable_settings(after) or {}))
    return bool(flaw_of_hooks(after)) or any(each not in kept for each in ours)


def _weakens_config(before: str | None, after: str) -> bool:
    from audit.assistants.codex.config import hook_states, parsed, switches_off  # with the TOML parser

    old, new = parsed(before) or {}, parsed(after)
    if new is None:
        return bool(hook_states(old))
    is_shut_out = new.get("allow_managed_hooks_only") and not old.get("allow_managed_hooks_only")
    is_switched_off = switches_off(new) and not switches_off(old)
    return bool(is_shut_out or is_switched_off) or hook_states(old) != hook_states(new)
