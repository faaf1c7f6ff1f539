"""Registering our hooks with Gemini CLI, and examining them."""

import os
from pathlib import Path

from audit.assistants.gemini.folder import HOME_VARIABLE, NAME, SYSTEM_FOLDER, gemini_folder
from audit.assistants.gemini.process import PID_VARIABLE
from audit.assistants.gemini.switches import HANDLER_NAME, switches_in
from audit.assistants.hook_file import Entry, HookFile, readable_settings, shell_line
from audit.model.assistant import Findings, HookCommand, InstallScope
from audit.system.text_files import read_text

SCOPES: tuple[InstallScope, ...] = ("user",)
EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "PreCompress", "AfterAgent", "SessionEnd")

_MILLISECONDS = 600_000  # a hook that runs out of time lets the call pass


def entry(command: HookCommand, event: str) -> Entry:
    line = shell_line(command(event), variable=f"{PID_VARIABLE}=$PPID")
    return {"hooks": [{"name": HANDLER_NAME, "type": "command", "command": line, "timeout": _MILLISECONDS}]}


_FILE = HookFile(NAME, lambda: gemini_folder() / "settings.json", EVENTS, entry)
install, uninstall, is_registered, probe = _FILE.install, _FILE.uninstall, _FILE.is_registered, _FILE.probe


def is_present() -> bool:
    return gemini_folder().is_dir()


def examine_settings(command: HookCommand) -> Findings:
    yield from _FILE.examine(command)
    for path in dict.fromkeys(
        (_FILE.path(), Path.cwd() / ".gemini/settings.json", Path(SYSTEM_FOLDER, "settings.json"))
    ):
        for switch in switches_in(readable_settings(read_text(str(path))) or {}):
            yield "problem", f"{switch} in {path} switches the hooks off; remove it"
    if not _is_trusted(Path.cwd()):
        yield "note", f"{Path.cwd()} is not among its trusted folders, and it runs no hooks in an untrusted one"


def examine_client() -> Findings:
    yield from ()


def environment() -> dict[str, Path]:
    return {HOME_VARIABLE: gemini_folder().parent} if os.environ.get(HOME_VARIABLE) else {}


def _is_trusted(folder: Path) -> bool:
    """The rule for the nearest folder decides."""
    rules = readable_settings(read_text(str(gemini_folder() / "trustedFolders.json"))) or {}
    levels = {Path(path).parent if level == "TRUST_PARENT" else Path(path): level for path, level in rules.items()}
    nearest = next((levels[each] for each in (folder, *folder.parents) if each in levels), None)
    return nearest in ("TRUST_FOLDER", "TRUST_PARENT")
