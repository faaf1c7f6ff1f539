"""Whether a change to one of Gemini CLI's files switches our hooks off."""

import os

from audit.model.assistant import OUR_MARK, Env, HookFiles

_SETTINGS, _TRUST = "settings.json", "trustedFolders.json"  # it runs no hooks in a folder that is not trusted


def hook_files(project: str, env: Env) -> HookFiles:
    homes = dict.fromkeys((env.get("GEMINI_CLI_HOME") or env.get("HOME", ""), env.get("HOME", "")))
    folders = [os.path.normpath(f"{home}/.gemini") for home in homes]
    users = tuple(f"{folder}/{_SETTINGS}" for folder in folders)
    return HookFiles(users, (*users, *(f"{folder}/{_TRUST}" for folder in folders), f"{project}/.gemini/{_SETTINGS}"))


def is_hook_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder.endswith(("/.gemini", "/etc/gemini-cli")) and name in (_SETTINGS, _TRUST, "system-defaults.json")


def holds_our_hooks(text: str) -> bool:
    return OUR_MARK in text or "TRUST_" in text


def weakens(path: str, before: str | None, after: str) -> bool:
    from audit.assistants.gemini.switches import switches_in
    from audit.assistants.hook_file import loses_our_hooks, readable_settings

    old, new = readable_settings(before) or {}, readable_settings(after) or {}
    if path.endswith(_TRUST):
        return old != new
    return loses_our_hooks(before, after) or bool(switches_in(new) - switches_in(old))


def names_the_switch(command: str) -> bool:
    return "hooksConfig" in command or "DO_NOT_TRUST" in command
