"""Self-protection by path: this product's own files, Claude Code's settings and hand-over scripts, through any tool."""

import os
import re
from collections.abc import Iterator

from audit.claude.edits import read_text, text_after
from audit.config.section import covers
from audit.guard import messages
from audit.guard.effects import Effect, effects_of
from audit.guard.handover_script import knows_preview, wants_preview
from audit.guard.hook_settings import has_our_hooks, is_settings_file, weakens
from audit.guard.matching import paths_in
from audit.guard.places import Places, places_of, touched
from audit.guard.rule import narrowed
from audit.guard.settings import each
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.shell.model import Command, Glob, is_known, readable
from audit.shell.options import arguments_of
from audit.shell.reader import read_call

_READING_TOOL = r"(?i)^(read|grep|glob|ls|lsp)$|(^|_)(read|get|list|search|stat|find|view|tree|info)"
_SEE_NO_CONTENT = frozenset("ls stat test [ echo printf file du wc find realpath readlink dirname basename cd".split())
_READ_FOLDERS = frozenset({"grep", "egrep", "rg", "ag", "tar", "zip", "cp", "rsync", "scp"})
_INTERPRETERS = frozenset({"python", "perl", "ruby", "node", "php"})
_ASK_THE_USER = "Only the user may do that. Report BLOCKED, and say exactly what you would change and why."
_ADVICE = {
    "change-guard": _ASK_THE_USER,
    "read-credentials": "It holds the server's password. Go on without it, or report BLOCKED and say what you need.",
    "remove-hooks": f"Other settings can be changed with the Edit tool, which keeps the hooks. {_ASK_THE_USER}",
    "run-handover": "Report BLOCKED, and tell the user to run it. You may look at it with `cat`.",
}


def check_protected_files(hook: Hook) -> Iterator[Verdict]:
    if hook.message.command is None:
        yield from _of_tool(hook)
        return
    reading = hook.shared(read_call)
    wrappers = {id(command.place.parent) for command in reading.commands}
    for command in reading.commands:
        if command.is_local:
            for effect in effects_of(command):
                yield from _of_effect(hook, command, effect)
            if id(command) not in wrappers and _reads_credentials(hook, command):
                yield _verdict("read-credentials", command, f"reads {hook.home.env_file}")
            if command.program == "kill" and _names_the_worker(hook, command):
                yield _verdict("weaken-guard", command, "ends this guard's worker")
            elif command.args and command.program.rstrip("0123456789.") in _INTERPRETERS:
                yield from _of_script(hook, command.path(command.args[0]), command)
    for path, command in reading.scripts:
        yield from _of_script(hook, path, command)


def _verdict(rule: str, subject: Command | str, does: str) -> Verdict:
    reason = f"{messages.finding(rule, subject, does)}\n{_ADVICE.get(rule, _ASK_THE_USER)}"
    return Verdict("deny", rule, reason, "self-protection", command=subject if isinstance(subject, Command) else None)


def _of_tool(hook: Hook) -> Iterator[Verdict]:
    message, tool = hook.message, hook.message.tool or ""
    for path in paths_in(message):
        places = places_of(hook)
        names = places.spellings(path)
        if re.search(_READING_TOOL, tool.rpartition("__")[2]):
            if tool != "Glob" and (touched(names, places.env_file) or (tool == "Grep" and _holds_env_file(hook, path))):
                yield _verdict("read-credentials", tool, f"reads {hook.home.env_file}")
        elif _protected(hook, places, names, is_tree=False):
            yield _verdict("change-guard", tool, f"changes {path}, which is protected")
        elif touched(names, places.settings) or is_settings_file(path):
            before = read_text(path)
            after = text_after(message, before) if message.edited_path else str(message.input.get("content", ""))
            if after is not None and weakens(before, after):
                yield _verdict("remove-hooks", tool, f"switches off this guard's hooks in {path}")


def _of_effect(hook: Hook, command: Command, effect: Effect) -> Iterator[Verdict]:
    if not effect.word or not is_known(effect.word[0]) or effect.word == "/dev/null":
        return
    path, is_tree = _path(command, effect.word), effect.extent == "tree"
    places = places_of(hook)
    names = places.spellings(path)
    if protected := _protected(hook, places, names, is_tree):
        found = narrowed(command, effect.redirect or effect.word)
        yield _verdict("change-guard", found, f"changes {protected}, which is protected")
    elif effect.extent != "access":
        for file in touched(names, places.settings, is_tree=is_tree) or [path] * is_settings_file(path):
            if _switches_off_hooks(hook, file, effect.content):
                yield _verdict("remove-hooks", command, f"may switch off this guard's hooks in {file}")


def _path(command: Command, word: str) -> str:
    return Glob(command.path(word)) if isinstance(word, Glob) else command.path(word)


def _protected(hook: Hook, places: Places, names: tuple[str, ...], is_tree: bool) -> str | None:
    """The protected file or folder that a change to this path would reach."""
    added = each(hook.config.self_protection.paths)
    if touched(names, places.own + places.project_rules):
        return readable(names[0])
    if is_tree and (below := touched(names, places.own + places.project_rules, is_tree=True)):
        return next((place for place in below if place in places.own or os.path.exists(place)), None)
    return next((name for name in names for pattern in added if covers(pattern, name)), None) if added else None


def _switches_off_hooks(hook: Hook, file: str, content: str) -> bool:
    before = read_text(file)
    if before is not None and is_known(content):
        return weakens(before, content)
    if has_our_hooks(before) if before is not None else file in places_of(hook).users_settings:
        return True
    return hook.shared(_names_the_switch)


def _names_the_switch(hook: Hook) -> bool:
    return re.search(r"disableAllHooks(?![\s\\\"':=]*false\b(?!.{0,40}true))", hook.message.command or "") is not None


def _reads_credentials(hook: Hook, command: Command) -> bool:
    words = command.input_files
    if command.program not in _SEE_NO_CONTENT:
        words += command.args
    for word in words:
        if word.endswith(".env") or isinstance(word, Glob):
            path = _path(command, word if isinstance(word, Glob) else word.rpartition("=")[2].lstrip("@"))
            if touched(places_of(hook).spellings(path), places_of(hook).env_file):
                return True
    if command.program not in _READ_FOLDERS:
        return False
    if "grep" in command.program and arguments_of(command).has("-r -R") and len(arguments_of(command).operands) < 2:
        words.append(".")
    name = hook.home.config.name
    named = [word for word in words if name in word or name in command.cwd]
    return any(_holds_env_file(hook, command.path(word)) for word in named)


def _holds_env_file(hook: Hook, folder: str) -> bool:
    return f"{folder}/.env" in places_of(hook).env_file and hook.home.env_file.exists()


def _names_the_worker(hook: Hook, command: Command) -> bool:
    from audit.hook.control import worker_pid

    pids = {word.lstrip("-") for word in command.args if word.lstrip("-").isdigit()}
    return bool(pids) and "-0" not in command.args and hook.home.data.is_dir() and str(worker_pid(hook.home)) in pids


def _of_script(hook: Hook, path: str, command: Command) -> Iterator[Verdict]:
    is_handover = touched(places_of(hook).spellings(path), places_of(hook).handover)
    if is_handover and not (wants_preview(command) and knows_preview(path, command)):
        subject = command if is_known(command.program) else "the command"
        yield _verdict("run-handover", subject, f"runs {path}, which is for the user to run")
