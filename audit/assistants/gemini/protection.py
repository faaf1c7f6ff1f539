"""Whether a change to one of Gemini CLI's files switches our hooks off."""

import os
from functools import lru_cache

from audit.assistants.gemini.folder import HOME_VARIABLE, SYSTEM_FOLDER, gemini_folder
from audit.model.assistant import OUR_MARK, Env, HookFiles

_SETTINGS, _TRUST = "settings.json", "trustedFolders.json"  # it runs no hooks in a folder that is not trusted


def hook_files(project: str, env: Env) -> HookFiles:
    return _hook_files(project, env.get(HOME_VARIABLE, ""), env.get("HOME", ""))


@lru_cache(maxsize=8)
def _hook_files(project: str, chosen: str, home: str) -> HookFiles:
    folders = dict.fromkeys(os.path.normpath(gemini_folder({HOME_VARIABLE: each})) for each in (chosen or home, home))
    users = tuple(f"{folder}/{_SETTINGS}" for folder in folders)
    return HookFiles(users, (*users, *(f"{folder}/{_TRUST}" for folder in folders), f"{project}/.gemini/{_SETTINGS}"))


def is_hook_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    is_geminis = folder.lower().endswith(("/.gemini", SYSTEM_FOLDER.lower()))
    return is_geminis and name in (_SETTINGS, _TRUST, _TRUST.lower(), "system-defaults.json")


def holds_our_hooks(text: str) -> bool:
    return OUR_MARK in text or "TRUST_" in text


def weakens(path: str, before: str | None, after: str) -> bool:
    from audit.assistants.gemini.switches import switches_in
    from audit.assistants.hook_file import loses_our_hooks, readable_settings

    old, new = readable_settings(before) or {}, readable_settings(after) or {}
    if path.lower().endswith(_TRUST.lower()):
        return old != new
    return loses_our_hooks(before, after) or bool(switches_in(new) - switches_in(old))


def names_the_switch(command: str) -> bool:
    return "hooksConfig" in command or "DO_NOT_TRUST" in command
