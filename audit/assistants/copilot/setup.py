"""Registering our hooks with Copilot CLI, in a file of our own, and examining them."""

import json
import os
from pathlib import Path

from audit.assistants.copilot.folder import FOLDER_VARIABLE, NAME, copilot_folder
from audit.assistants.copilot.protection import CLAUDES, OUR_FILE, SWITCH, as_read, hook_files
from audit.assistants.hook_file import Entry, HookFile, quoted, shell_line
from audit.model.assistant import NOTICE_VARIABLE, Findings, HookCommand, InstallScope
from audit.system.text_files import read_text

SCOPES: tuple[InstallScope, ...] = ("user",)
# Spelt so, they bring payloads with the event's name and Claude Code's names for the tools.
EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("SubagentStop", "Stop", "SessionEnd"),
)

_SECONDS = 600  # a hook that runs out of time lets the call pass


def entry(command: HookCommand, event: str) -> Entry:
    notice = f"{NOTICE_VARIABLE}={quoted(json.dumps(_progress('%b')))}"
    return {"type": "command", "bash": shell_line(command(event), _progress, notice), "timeoutSec": _SECONDS}


_FILE = HookFile(NAME, lambda: copilot_folder() / OUR_FILE, EVENTS, entry, {"version": 1})
install, uninstall, is_registered, probe = _FILE.install, _FILE.uninstall, _FILE.is_registered, _FILE.probe


def is_present() -> bool:
    return copilot_folder().is_dir()


def examine_settings(command: HookCommand) -> Findings:
    yield from _FILE.examine(command)
    for path in (*hook_files(os.getcwd(), os.environ).all, *map(os.path.abspath, CLAUDES)):
        if as_read(path, read_text(path)).get(SWITCH):
            yield "problem", f"{SWITCH} in {path} switches the hooks off; remove it"


def examine_client() -> Findings:
    yield from ()


def environment() -> dict[str, Path]:
    return {FOLDER_VARIABLE: copilot_folder()} if os.environ.get(FOLDER_VARIABLE) else {}


def _progress(text: str) -> dict[str, str]:
    return {"type": "progress", "message": text}
