"""Registering our hooks with Codex. It runs none until the user has trusted it, and that is left to the user."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from audit.assistants.codex.config import flaw_of_hooks, hook_states, parsed, switches_off
from audit.assistants.codex.folder import FOLDER_VARIABLE, NAME, codex_folder
from audit.assistants.hook_file import Entry, HookFile, Ours, shell_line, text_in
from audit.model.assistant import Findings, HookCommand, InstallScope, Registration
from audit.system.text_files import read_text
from storage.digest import sha256_of

SCOPES: tuple[InstallScope, ...] = ("user",)
EVENTS = {  # each as the records of trust spell it
    "SessionStart": "session_start",
    "UserPromptSubmit": "user_prompt_submit",
    "PreToolUse": "pre_tool_use",
    "PostToolUse": "post_tool_use",
    "PreModelRequest": "pre_model_request",
    "SubagentStop": "subagent_stop",
    "Stop": "stop",
    "SessionEnd": "session_end",
}

_SECONDS, _SESSION_END_SECONDS = 600, 3  # the default, and the most that it allows there
_TO_TRUST = "start `codex` and trust the hooks when it asks, or under /hooks; until then it runs none of them"


def entry(command: HookCommand, event: str) -> Entry:
    seconds = _SESSION_END_SECONDS if event == "SessionEnd" else _SECONDS
    return {"hooks": [{"type": "command", "command": shell_line(command(event)), "timeout": seconds}]}


_FILE = HookFile(NAME, lambda: codex_folder() / "hooks.json", tuple(EVENTS), entry)
uninstall, is_registered, probe = _FILE.uninstall, _FILE.is_registered, _FILE.probe


def is_present() -> bool:
    return codex_folder().is_dir()


def install(scope: InstallScope, command: HookCommand, *, dry_run: bool) -> Registration:
    done = _FILE.install(scope, command, dry_run=dry_run)
    to_do = list(_refusal())
    if done.is_changed or not all(map(_is_trusted, _FILE.registered())):
        to_do.append(_TO_TRUST)
    return done._replace(to_do=". Then ".join(to_do) or None)


def examine_settings(command: HookCommand) -> Findings:
    yield from _FILE.examine(command)
    yield from (("problem", sentence) for sentence in _refusal())
    registered = _FILE.registered()
    if untrusted := [ours.event for ours in registered if not _is_trusted(ours)]:
        which = "the hooks" if len(untrusted) == len(registered) else f"the hooks for {', '.join(untrusted)}"
        yield "problem", f"{which} are installed, but not trusted; {_TO_TRUST}"
    if off := [ours.event for ours in registered if _state(ours).get("enabled") is False]:
        yield "problem", f"the hooks for {', '.join(off)} are switched off; switch them on under /hooks in Codex"
    for path in dict.fromkeys((codex_folder() / "config.toml", Path.cwd() / ".codex/config.toml")):
        if switches_off(parsed(read_text(str(path))) or {}):
            yield "problem", f"`hooks = false` under [features] in {path} switches the hooks off; remove it"


def examine_client() -> Findings:
    yield from ()


def environment() -> dict[str, Path]:
    return {FOLDER_VARIABLE: codex_folder()} if os.environ.get(FOLDER_VARIABLE) else {}


def _refusal() -> Iterator[str]:
    if flaw := flaw_of_hooks(text_in(_FILE.path()).strip()):
        yield f"{_FILE.path()} has {flaw}, so Codex runs no hook of that file; remove it"


def _state(ours: Ours) -> dict[str, Any]:
    states = hook_states(parsed(read_text(str(codex_folder() / "config.toml"))) or {})
    keys = (f"{path}:{EVENTS.get(ours.event)}:{ours.index_}:0" for path in (_FILE.path(), _FILE.path().resolve()))
    return next((states[key] for key in keys if key in states), {})


def _is_trusted(ours: Ours) -> bool:
    handlers = [{"async": False, **handler} for handler in ours.entry.get("hooks", ())[:1]]
    definition = {"event_name": EVENTS.get(ours.event), "hooks": handlers}
    text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return _state(ours).get("trusted_hash") == f"sha256:{sha256_of(text.encode(errors='replace'))}"
