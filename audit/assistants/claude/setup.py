"""Registering our hooks with Claude Code, and examining them."""

import json
import re
import shutil
from pathlib import Path

from audit.assistants.claude import health
from audit.assistants.claude.folder import FOLDER_VARIABLE, NAME, claude_folder
from audit.assistants.claude.settings import EVENTS, OLDEST_CLIENT, Handler, Settings, settings_paths
from audit.assistants.hook_file import Entry, HookFile
from audit.model.assistant import HEAD_START_OPTION, OUR_MARK, Findings, HookCommand, InstallScope, Probe, Registration
from audit.system import machine
from audit.system.programs import Program
from audit.system.text_files import read_text

SCOPES: tuple[InstallScope, ...] = ("user", "project", "local")

_SESSION_END_SECONDS = 10  # the client allows 1.5 unless told otherwise


def is_present() -> bool:
    return claude_folder().is_dir()


def is_registered() -> bool:
    return any(OUR_MARK in (read_text(str(path)) or "") for path in settings_paths().values())


def install(scope: InstallScope, command: HookCommand, *, dry_run: bool) -> Registration:
    Settings(settings_paths()[scope]).refuse_twins()
    return _file(scope).install(scope, command, dry_run=dry_run)


def uninstall(scope: InstallScope | None) -> list[Path]:
    return [path for each in ([scope] if scope else SCOPES) for path in _file(each).uninstall(None)]


def group(command: HookCommand, event: str) -> Entry:
    return {"hooks": [_handler(command, event)]}


def _handler(command: HookCommand, event: str) -> Handler:
    """Copilot CLI runs a project's Claude Code hooks too, without their `args`. With `bash`, it runs that instead."""
    program, *arguments = command(event)
    entry: Handler = {"type": "command", "command": program, "args": arguments, "bash": "true"}
    return entry | {"timeout": _SESSION_END_SECONDS} if event == "SessionEnd" else entry


def examine_settings(command: HookCommand) -> Findings:
    registered = _registered()
    if missing := [event for event in EVENTS if event not in dict(registered)]:
        which = "any event" if len(missing) == len(EVENTS) else ", ".join(missing)
        yield "problem", f"no hook is registered for {which}; run `audit install`"
    elif any(not _is_current(command, event, each) for event, each in registered):
        yield "problem", "hooks are registered for another journal or installation; run `audit install` for their scope"
    else:
        yield "ok", f"hooks are registered for {len(EVENTS)} events"
    yield from health.examine_switches(is_managed=False)


def examine_client() -> Findings:
    if machine.is_installed():
        yield from health.examine_switches(is_managed=True)
    yield from health.examine_refusals()
    if not (claude := shutil.which("claude")):
        yield "note", "there is no `claude` on the PATH, so its version was not checked"
        return
    version = re.search(r"(\d+)\.(\d+)\.(\d+)", Program([claude, "--version"], 30).outcome().out)
    if not version:
        yield "note", "`claude --version` names no version"
    elif tuple(map(int, version.groups())) < OLDEST_CLIENT:
        oldest = ".".join(map(str, OLDEST_CLIENT))
        yield (
            "problem",
            f"Claude Code {version[0]} may pass over a hook's question, unlike {oldest}; run `claude update`",
        )
    else:
        yield "ok", f"Claude Code {version[0]}"


def probe(command: HookCommand, event: str) -> Probe | None:
    """Only the command that we would register ourselves is run: a cloned project's settings could name any."""
    current = next((name for name, each in _registered() if _is_current(command, name, each)), None)
    return Probe(command(current), json.dumps({"hook_event_name": event}).encode()) if current else None


def environment() -> dict[str, Path]:
    return {FOLDER_VARIABLE: claude_folder()}


def _file(scope: InstallScope) -> HookFile:
    return HookFile(NAME, lambda: settings_paths()[scope], EVENTS, group)


def _is_ours(entry: Handler) -> bool:
    arguments = entry.get("args")
    return isinstance(arguments, list) and any(str(each).endswith(OUR_MARK) for each in arguments)


def _registered() -> list[tuple[str, Handler]]:
    files = map(Settings, dict.fromkeys(settings_paths().values()))
    handlers = (found for settings in files for found in settings.handlers())
    return [(event, each) for event, matcher, each in handlers if _is_ours(each) and matcher in ("", "*")]


def _is_current(command: HookCommand, event: str, entry: Handler) -> bool:
    words = command(event)
    without_head_start = [word for word in words if not word.startswith(HEAD_START_OPTION)]
    return [entry.get("command"), *entry["args"]] in (words, without_head_start)
