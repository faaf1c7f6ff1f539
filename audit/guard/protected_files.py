"""Self-protection by path: our own files, the assistants' settings and hand-over scripts, through any tool."""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from audit.config.guard import as_tuple
from audit.guard import messages
from audit.guard.places import Places, places_of, touched
from audit.guard.rule import narrowed
from audit.model.actions import Edit, Other, Read
from audit.model.assistant import Protection
from audit.model.command import UNKNOWN, Command, Glob, Redirect, is_known, readable
from audit.model.paths import comparable, covers
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.shell.effects import Effect, effects_of
from audit.shell.interpreters import language_of_program
from audit.shell.options import arguments_of
from audit.shell.read_only import words_read
from audit.system.background import worker_pid
from audit.system.text_files import read_text

_MAX_SETTINGS_BYTES = 1 << 20
_READ_FOLDERS = frozenset({"grep", "egrep", "rg", "ag", "tar", "zip", "cp", "rsync", "scp"})
_ASK_THE_USER = "Only the user may do that. Report BLOCKED, and say exactly what you would change and why."
_ADVICE = {
    "change-guard": _ASK_THE_USER,
    "read-credentials": "It holds the server's password. Go on without it, or report BLOCKED and say what you need.",
    "remove-hooks": f"Other settings can be changed with the Edit tool, which keeps the hooks. {_ASK_THE_USER}",
    "run-handover": "Report BLOCKED, and tell the user to run it. You may look at it with `cat`.",
}


class _Change(Struct, frozen=True):
    word: str
    extent: Literal["file", "tree", "access"] = "file"
    content: str = UNKNOWN  # that the file has afterwards
    redirect: Redirect | None = None
    source: str | None = None  # of a copy


def check_protected_files(context: Context) -> Iterator[Verdict]:
    if context.call.command is None:
        yield from _of_tool(context)
        return
    reading = context.reading
    wrappers = reading.wrapper_ids()
    for command in reading.reached:
        if command.is_local:
            yield from _of_command(context, command, is_wrapper=id(command) in wrappers)
    for path, command in reading.scripts:
        yield from _of_script(context, path, command)


def _of_command(context: Context, command: Command, *, is_wrapper: bool) -> Iterator[Verdict]:
    for effect in effects_of(command):
        for change in _changes(command, effect):
            yield from _of_change(context, command, change)
    if not is_wrapper and _reads_credentials(context, command):
        yield _verdict("read-credentials", command, f"reads {context.home.env_file}")
    if command.program == "kill" and _names_the_worker(context, command):
        yield _verdict("weaken-guard", command, "ends this guard's worker")
    elif command.args and language_of_program(command.program):
        yield from _of_script(context, command.path(command.args[0]), command)


def _verdict(rule: str, subject: Command | str, does: str) -> Verdict:
    reason = f"{messages.finding(rule, subject, does)}\n{_ADVICE.get(rule, _ASK_THE_USER)}"
    return Verdict("deny", rule, reason, "self-protection", command=subject if isinstance(subject, Command) else None)


def _of_tool(context: Context) -> Iterator[Verdict]:
    action, tool = context.call.action, context.call.tool or ""
    for path in action.paths:
        places = places_of(context)
        names = places.spellings(path)
        if isinstance(action, Read):
            is_reached = touched(names, places.env_file) or (action.searches and _holds_env_file(context, path))
            if action.sees_content and is_reached:
                yield _verdict("read-credentials", tool, f"reads {context.home.env_file}")
        elif _protected(context, places, names, is_tree=False):
            yield _verdict("change-guard", tool, f"changes {path}, which is protected")
        elif settings := touched(names, places.settings) or _hook_files_named(context, path):
            before = read_text(path)
            after = _text_after(context, path, before)
            if after is not None and _protection_of(context, settings[0]).weakens(settings[0], before, after):
                yield _verdict("remove-hooks", tool, f"switches off this guard's hooks in {path}")


def _text_after(context: Context, path: str, before: str | None) -> str | None:
    action = context.call.action
    if isinstance(action, Edit):
        file = next(file for file in action.files if file.path == path)
        after, is_untold = file.text_after(before), file.is_loose or not file.replacements
        return "" if after is None and is_untold else after  # nobody can tell what the client will make of it
    return action.content if isinstance(action, Other) else ""


def _changes(command: Command, effect: Effect) -> Iterator[_Change]:
    if effect.is_elsewhere or effect.keeps_original:
        return
    if effect.copy:
        yield _Change(effect.word)
        for source, landing in effect.copy.landings():
            yield _Change(landing, "tree" if effect.copy.deletes_rest else "file", source=source)
    elif effect.kind in ("mode", "owner") and _locks_out(command, effect):
        yield _Change(effect.word, "tree")  # all that lies below is as good as gone
    elif effect.kind in ("mode", "owner", "create"):
        yield _Change(effect.word, "access")
    else:
        content = UNKNOWN if effect.appends else effect.content
        yield _Change(effect.word, "tree" if effect.is_tree else "file", content, effect.redirect)


def _locks_out(command: Command, effect: Effect) -> bool:
    from audit.guard.lockouts import locks_out

    return locks_out(command, command.path(effect.word))


def _of_change(context: Context, command: Command, change: _Change) -> Iterator[Verdict]:
    if not change.word or not is_known(change.word[0]) or change.word == "/dev/null":
        return
    path, is_tree = _path(command, change.word), change.extent == "tree"
    if is_tree and command.program == "rm" and not change.word.endswith(("/", "/.")) and os.path.islink(path):
        is_tree = False  # only the link goes
    places = places_of(context)
    names = places.spellings(path)
    if protected := _protected(context, places, names, is_tree):
        found = narrowed(command, change.redirect or change.word)
        yield _verdict("change-guard", found, f"changes {protected}, which is protected")
    elif change.extent != "access":
        for file in touched(names, places.settings, is_tree=is_tree) or _hook_files_named(context, path):
            copied = read_text(command.path(change.source), _MAX_SETTINGS_BYTES) if change.source else None
            brings_a_switch = copied and _protection_of(context, file).weakens(file, read_text(file), copied)
            if brings_a_switch or _switches_off_hooks(context, file, change.content):
                yield _verdict("remove-hooks", command, f"may switch off this guard's hooks in {file}")


def _path(command: Command, word: str) -> str:
    return Glob(command.path(word)) if isinstance(word, Glob) else command.path(word)


def _protected(context: Context, places: Places, names: tuple[str, ...], is_tree: bool) -> str | None:
    """The protected file or folder that a change to this path would reach."""
    if touched(names, places.own + places.project_rules):
        return readable(names[0])
    if is_tree and (below := touched(names, places.own + places.project_rules, is_tree=True)):
        return next((place for place in below if place in places.own or os.path.exists(place)), None)
    added = as_tuple(context.config.self_protection.paths)
    return next((name for name in names for pattern in added if covers(pattern, name)), None)


def _hook_files_named(context: Context, path: str) -> list[str]:
    return [path] if any(each.protection.is_hook_file(comparable(path)) for each in context.assistants.values()) else []


def _protection_of(context: Context, file: str) -> Protection:
    """Of the assistant whose hooks the file holds."""
    for protection in (assistant.protection for assistant in context.assistants.values()):
        named = protection.hook_files(context.call.project, context.env).all
        if protection.is_hook_file(file) or file in (*named, *map(os.path.realpath, named)):
            return protection
    return context.assistant.protection


def _switches_off_hooks(context: Context, file: str, content: str) -> bool:
    before = read_text(file)
    if before is not None and is_known(content):
        return _protection_of(context, file).weakens(file, before, content)
    if before is None:
        holds_our_hooks = file in places_of(context).users_settings
    else:
        holds_our_hooks = _protection_of(context, file).holds_our_hooks(before)
    return holds_our_hooks or context.shared(_names_a_switch)


def _names_a_switch(context: Context) -> bool:
    return any(each.protection.names_the_switch(context.call.command or "") for each in context.assistants.values())


def _reads_credentials(context: Context, command: Command) -> bool:
    """The words are taken apart only where one of them can matter."""
    given = (*command.args, *command.input_files)
    if any(map(_may_be_env_file, given)) and _reads_env_file(context, command):
        return True
    if command.program not in _READ_FOLDERS:
        return False
    name = context.home.config.name
    return name in " ".join((command.cwd, *given)) and _reads_its_folder(context, command, name)


def _reads_env_file(context: Context, command: Command) -> bool:
    for word in filter(_may_be_env_file, words_read(command)):
        path = _path(command, word if isinstance(word, Glob) else word.rpartition("=")[2].lstrip("@"))
        if touched(places_of(context).spellings(path), places_of(context).env_file):
            return True
    return False


def _reads_its_folder(context: Context, command: Command, name: str) -> bool:
    given = arguments_of(command)
    searches_here = "grep" in command.program and given.has("-r -R") and len(given.operands) < 2
    words = [*words_read(command), "."] if searches_here else words_read(command)
    named = [word for word in words if name in word or name in command.cwd]
    return any(_holds_env_file(context, command.path(word)) for word in named)


def _may_be_env_file(word: str) -> bool:
    return word[-4:].lower() == ".env" or isinstance(word, Glob)


def _holds_env_file(context: Context, folder: str) -> bool:
    return f"{folder}/.env" in places_of(context).env_file and context.home.env_file.exists()


def _names_the_worker(context: Context, command: Command) -> bool:
    pids = {word.lstrip("-") for word in command.args if word.lstrip("-").isdigit()}
    if not pids or "-0" in command.args:
        return False
    return context.home.data.is_dir() and str(worker_pid(context.home)) in pids


def _of_script(context: Context, path: str, command: Command) -> Iterator[Verdict]:
    if not touched(places_of(context).spellings(path), places_of(context).handover):
        return
    from audit.guard.handover_script import knows_preview, wants_preview

    if not (wants_preview(command) and knows_preview(path, command)):
        subject = command if is_known(command.program) else "the command"
        yield _verdict("run-handover", subject, f"runs {path}, which is for the user to run")
