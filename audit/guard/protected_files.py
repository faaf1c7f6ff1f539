"""Self-protection by path: this product's own files, Claude Code's settings and hand-over scripts, through any tool."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

import msgspec

from audit.claude.edits import read_text, text_after
from audit.claude.message import claude_folder
from audit.config.section import covers, expand
from audit.guard import messages
from audit.guard.effects import Effect, effects_of
from audit.guard.handover_script import knows_preview, wants_preview
from audit.guard.hook_settings import has_our_hooks, is_settings_file, weakens
from audit.guard.matching import fits, paths_in
from audit.guard.own_rules import PROJECT_FILE
from audit.guard.rule import narrowed
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.shell.model import Command, Glob, is_known
from audit.shell.options import arguments_of
from audit.shell.reader import read_call

_READING_TOOL = r"(?i)^(read|grep|glob|ls|lsp)$|(^|_)(read|get|list|search|stat|find|view|tree|info)"
_SEE_NO_CONTENT = frozenset("ls stat test [ echo printf file du wc find realpath readlink dirname basename cd".split())
_READ_FOLDERS = frozenset({"grep", "egrep", "rg", "ag", "tar", "zip", "cp", "rsync", "scp"})
_INTERPRETERS = "python|python[0-9]*|perl|ruby|node|php"
_SHARED_FOLDERS = ("/tmp", "/var/tmp")  # clearing them out is housekeeping, whatever lies there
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
            elif command.args and "/" in command.args[0] + command.cwd and fits(_INTERPRETERS, [command.program]):
                yield from _of_script(hook, command.path(command.args[0]), command)
    for path, command in reading.scripts:
        yield from _of_script(hook, path, command)


def _verdict(rule: str, subject: Command | str, does: str) -> Verdict:
    reason = f"{messages.finding(rule, subject, does)}\n{_ADVICE.get(rule, _ASK_THE_USER)}"
    return Verdict("deny", rule, reason, "self-protection", command=subject if isinstance(subject, Command) else None)


def _of_tool(hook: Hook) -> Iterator[Verdict]:
    message, tool = hook.message, hook.message.tool or ""
    for path in paths_in(message):
        names, env_file = _spellings(path), str(hook.home.env_file)
        searches_its_folder = tool == "Grep" and os.path.dirname(env_file) in names and os.path.exists(env_file)
        only_reads = re.search(_READING_TOOL, tool.rpartition("__")[2])
        if only_reads and tool != "Glob" and (searches_its_folder or not names.isdisjoint(_spellings(env_file))):
            yield _verdict("read-credentials", tool, f"reads {env_file}")
        elif only_reads:
            continue
        elif _protected(hook, path, is_tree=False):
            yield _verdict("change-guard", tool, f"changes {path}, which is protected")
        elif any(is_settings_file(name, hook.env) for name in names | _links_to(hook, names)):
            before = read_text(path)
            after = text_after(message, before) if message.edited_path else str(message.input.get("content", ""))
            if after is not None and weakens(before, after):
                yield _verdict("remove-hooks", tool, f"switches off this guard's hooks in {path}")


def _of_effect(hook: Hook, command: Command, effect: Effect) -> Iterator[Verdict]:
    if not effect.word or not is_known(effect.word[0]) or effect.word == "/dev/null":
        return
    path, is_tree = command.path(effect.word), effect.extent == "tree"
    path = Glob(path) if isinstance(effect.word, Glob) else path
    if protected := _protected(hook, path, is_tree):
        yield _verdict("change-guard", narrowed(command, effect.word), f"changes {protected}, which is protected")
    elif effect.extent != "access":
        named = [file for file in _settings_files(hook) if _touches(path, file, is_tree)]
        for file in named or [path] * is_settings_file(path, hook.env):
            if _switches_off_hooks(hook, file, effect.content):
                yield _verdict("remove-hooks", command, f"may switch off this guard's hooks in {file}")


def _switches_off_hooks(hook: Hook, file: str, content: str) -> bool:
    before = read_text(file)
    if before is not None and is_known(content):
        return weakens(before, content)
    is_the_users = file in _settings_files(hook)[:2]
    if has_our_hooks(before) if before is not None else is_the_users:
        return True
    return re.search(r"disableAllHooks(?!\W*false\W*$)", hook.message.command or "", re.MULTILINE) is not None


def _settings_files(hook: Hook) -> tuple[str, ...]:
    """The user's comes first, under both of its usual names."""
    return _settings_of(hook.env.get("CLAUDE_CONFIG_DIR", ""), hook.env.get("HOME", ""), hook.message.project)


@lru_cache(maxsize=16)
def _settings_of(claude: str, home: str, project: str) -> tuple[str, ...]:
    folders = (claude_folder({"CLAUDE_CONFIG_DIR": claude}), f"{home}/.claude", f"{project}/.claude")
    return (*(f"{folder}/settings.json" for folder in folders), f"{project}/.claude/settings.local.json")


def _links_to(hook: Hook, names: set[str]) -> set[str]:
    """A settings file is often a link into a folder of dotfiles."""
    return {file for file in _settings_files(hook) if os.path.islink(file) and os.path.realpath(file) in names}


def _protected(hook: Hook, path: str, is_tree: bool) -> str | None:
    own, project_file = [*map(str, hook.home), *_program_files()], f"{hook.message.project}/{PROJECT_FILE}"
    own += [project_file] * (not is_tree or os.path.exists(project_file))
    added = hook.config.self_protection.paths
    for place in (*own, *(expand(each) for each in added if each.startswith(("/", "~")))):
        if _touches(path, place, is_tree):
            return path if path.startswith(place) and is_known(path) else place
    return next((name for name in _spellings(path) if any(covers(each, name) for each in added)), None)


def _touches(path: str, place: str, is_tree: bool) -> bool:
    """Whether the path is the place or lies in it, or, for a whole tree, lies above it."""
    for name in _spellings(path):
        parts = name.rstrip("/").split("/")
        for goal in (spelling.split("/") for spelling in _spellings(place)):
            is_above = len(parts) < len(goal)
            if is_above and (not is_tree or name in _SHARED_FOLDERS):
                continue
            if parts[: len(goal)] == goal[: len(parts)]:
                return True
            is_housekeeping = is_above and os.path.dirname(name) in _SHARED_FOLDERS
            if isinstance(path, Glob) and not is_housekeeping and all(map(_matches, parts, goal)):
                return True
    return False


def _matches(pattern: str, name: str) -> bool:
    return pattern == name or (fnmatchcase(name, pattern) and (name[:1] != "." or pattern[:1] == "."))


def _spellings(path: str) -> set[str]:
    return {path, os.path.realpath(path)} if path.isprintable() else {path}


@lru_cache(maxsize=1)
def _program_files() -> tuple[str, ...]:
    """Our packages, and the virtual environment that holds them and their libraries."""
    root = Path(__file__).parents[2]
    packages = [root / name for name in ("audit", "cli", "storage", "queries", "audit_migrations")]
    environments = [folder for folder in Path(msgspec.__file__).parents[3:5] if (folder / "pyvenv.cfg").exists()]
    return tuple(map(str, packages + environments))


def _reads_credentials(hook: Hook, command: Command) -> bool:
    env_file = str(hook.home.env_file)
    words = [each.target for each in command.redirects if each.operator == "<"]
    if command.program not in _SEE_NO_CONTENT:
        words += [word if isinstance(word, Glob) else word.rpartition("=")[2].lstrip("@") for word in command.args]
    for word in words:
        may_name_it = word.endswith(".env") or (isinstance(word, Glob) and os.path.basename(word).startswith("."))
        if may_name_it and _touches(type(word)(command.path(word)), env_file, is_tree=False):
            return True
    if command.program not in _READ_FOLDERS:
        return False
    folder = os.path.dirname(env_file)
    return any(command.path(word) == folder for word in arguments_of(command).operands) and os.path.exists(env_file)


def _names_the_worker(hook: Hook, command: Command) -> bool:
    from audit.hook.control import worker_pid

    pids = {word.lstrip("-") for word in command.args if word.lstrip("-").isdigit()}
    return bool(pids) and "-0" not in command.args and hook.home.data.is_dir() and str(worker_pid(hook.home)) in pids


def _of_script(hook: Hook, path: str, command: Command) -> Iterator[Verdict]:
    folder = expand(hook.config.handover.dir)
    if _touches(path, folder, is_tree=False) and not (wants_preview(command) and knows_preview(path, command)):
        subject = command if is_known(command.program) else "the command"
        yield _verdict("run-handover", subject, f"runs {path}, which is for the user to run")
