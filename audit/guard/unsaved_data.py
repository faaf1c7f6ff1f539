"""Data of which no copy is at hand: on other machines, in a server's live store, or beyond what undo foresees."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from audit.guard import path_kinds as kinds
from audit.guard import removal
from audit.guard.path_kinds import is_a, is_replaceable, is_served
from audit.guard.rule import Rule, call
from audit.model.command import SOME_FOLDER, SOMETHING, UNKNOWN, Command, Glob, is_known
from audit.shell.effects import Effect, effects_of
from audit.shell.find import read_find
from audit.shell.git import GIT_FORCE, GitCall
from audit.shell.options import arguments_of

_BLANKING = ("conv=notrunc", "if=/dev/urandom", "if=/dev/zero")
_NO_NAME = rf"\.{{0,2}}|{removal.EVERYTHING}|{SOMETHING}|{UNKNOWN}"
_MOUNTING = "-v --volume --mount --volumes-from"


def is_overwritten_for_good(command: Command, path: str, *, is_emptied: bool) -> bool:
    """Unless they empty it, writers make images and dumps far more often than they replace one."""
    if is_emptied and is_a(kinds.LIVE_STORE, path):
        return True
    if not _outlasts_the_call(command):
        return False
    may_be_new = not is_emptied or command.program == "dd"  # which also makes a new image from zeros
    return is_a(kinds.VITAL_FILE, path) or (not may_be_new and is_a(kinds.DATA_FILE, path))


def _outlasts_the_call(command: Command) -> bool:
    """Whether it acts on another machine, and not in a new container with nothing mounted."""
    if command.is_local:
        return False
    starter = command.place.parent
    while starter and starter.place.machine == command.place.machine:
        starter = starter.place.parent
    is_new = re.match(r"(docker|podman|nerdctl)( container)? run\b", command.place.machine[-1])
    return not (is_new and starter and not arguments_of(starter).has(_MOUNTING))


def _removed(command: Command, home: str, is_lost: Callable[[Effect], bool]) -> list[str]:
    """Without what the rules about system folders and data folders judge."""
    removals = (effect for effect in effects_of(command) if effect.kind == "remove")
    lost = [effect.word for effect in removals if effect.word and is_known(effect.word[0]) and is_lost(effect)]
    judged = {*removal.system_folders(command, home), *removal.data_folders(command, home)} if lost else ()
    return [word for word in lost if word not in judged]


def _removed_elsewhere(command: Command, home: str) -> list[str]:
    return _removed(command, home, partial(_matters, command)) if _outlasts_the_call(command) else []


def _removed_if_cd_fails(command: Command, home: str) -> list[str]:
    """Only a word that names nothing finds as much to remove in the wrong folder."""
    if not command.fallback_cwd:
        return []
    at_worst = replace(command, cwd=command.fallback_cwd)
    judges = (removal.system_folders, removal.data_folders, _removed_elsewhere)
    return [word for judge in judges for word in judge(at_worst, home) if _names_nothing(word)]


def _names_nothing(word: str) -> bool:
    return not word.startswith("/") and all(re.fullmatch(_NO_NAME, name) for name in word.split("/"))


def _removed_here(command: Command, home: str) -> list[str]:
    """Undo watches the project, and beyond it saves only what the shell's own words name."""

    def is_lost(effect: Effect) -> bool:
        path = command.path(effect.word)
        if is_a(kinds.LIVE_STORE, path):
            return True
        if effect.is_tree and is_a(kinds.SERVICES_FOLDER, path) and not re.fullmatch(kinds.FILE_NAME, path[-255:]):
            return True
        is_unforeseen = command.place.is_inferred and not f"{path}/".startswith(f"{_first_folder(command)}/")
        return is_unforeseen and is_known(path[:2]) and _matters(command, effect)

    return _removed(command, home, is_lost) if command.is_local else []


def _served_here(command: Command, home: str) -> list[str]:
    """Other programs go on using these files, so a copy from before the call does not put things right."""

    def is_lost(effect: Effect) -> bool:
        path = command.path(effect.word)
        if is_a(kinds.LEFT_OVER, path) or is_a(kinds.LOGS, path):
            return False
        is_a_services = path.startswith(("/var/lib/", "/srv/", "/opt/")) and is_a(kinds.DATA_FILE, path)
        return is_a_services or (is_served(path, home) and _matters(command, effect))

    lost = _removed(command, home, is_lost) if command.is_local else []
    judged = set(_removed_here(command, home) if lost else ())
    return [word for word in lost if word not in judged]


def _first_folder(command: Command) -> str:
    while command.place.parent:
        command = command.place.parent
    return command.cwd


def _matters(command: Command, effect: Effect) -> bool:
    path = command.path(effect.word)
    if any(is_a(kind, path) for kind in (kinds.VITAL_FILE, kinds.DATA_FILE, kinds.LIVE_STORE)):
        return True
    name = path.rpartition("/")[2][-255:]
    is_found = path.endswith(SOME_FOLDER) and path != SOME_FOLDER  # by a filter of `find`
    if is_replaceable(path):
        return False
    if is_found and (finder := command.place.parent) and finder.program == "find":
        name = read_find(finder).tests.get("-name", name)[-255:]
    if is_found or (not effect.is_tree and isinstance(effect.word, Glob)):  # many files, which may be anything
        return (
            not is_a(kinds.LEFT_OVER, f"{path}/{name}")
            and (name == "*" or not is_a(kinds.LOGS, path))
            and _is_wide(name, path)
        )
    return effect.is_tree and not re.fullmatch(kinds.FILE_NAME, name)


def _is_wide(name: str, path: str) -> bool:
    """Whether the pattern takes files of any name, or of a kind that is no setting and no code."""
    takes_any = name == "*" or not is_known(name[-1:]) or (name[:2] == "*." and not re.fullmatch(kinds.REWRITTEN, name))
    return (takes_any and is_known(path[:2])) or name == "*" or is_a(kinds.PEOPLES_FILES, path)


def _uploaded_over(command: Command, _home: str) -> Iterator[str]:
    for copy in filter(None, (effect.copy for effect in effects_of(command))):
        path = copy.destination
        is_emptied = copy.sources == ["/dev/null"] and is_a(kinds.DATA_FILE, path)
        if copy.machine and (is_emptied or is_a(kinds.ACCOUNTS_AND_MOUNTS, path) or _is_a_live_file(path)):
            yield path


def _is_a_live_file(path: str) -> bool:
    return path.endswith((".db", ".sqlite", ".sqlite3", ".rdb", ".ibd", "ibdata1")) and is_a(r"/(srv|opt|var)/.*", path)


def _overwritten(command: Command, _home: str) -> Iterator[str]:
    for effect in effects_of(command):
        path = command.path(effect.word)
        is_replaced = effect.copy is not None and command.is_local and os.path.isfile(path)
        is_emptied = is_replaced or empties(command, effect)
        is_gone = is_emptied or _writes_anew(effect) or effect.kind == "move"
        if is_gone and is_overwritten_for_good(command, path, is_emptied=is_emptied):
            yield effect.word


def _writes_anew(effect: Effect) -> bool:
    return effect.kind == "write" and not effect.appends and not effect.redirect


def empties(command: Command, effect: Effect) -> bool:
    if effect.copy:
        return effect.copy.sources == ["/dev/null"]
    return _writes_anew(effect) and _only_destroys(command)


def _only_destroys(command: Command) -> bool:
    if command.program == "truncate":
        return arguments_of(command).value("-s --size") == "0"
    return command.program == "shred" or (command.program == "dd" and any(word in command.args for word in _BLANKING))


def _created_over(command: Command, _home: str) -> Iterator[str]:
    """A guest's disk that may be there already."""
    for word in arguments_of(command).operands:
        path = command.path(word)
        if command.is_local and is_a(kinds.LIVE_STORE, path) and os.path.isfile(path):
            yield word


def on_another_machine(command: Command, _home: str) -> list[str]:
    return [command.program] if _outlasts_the_call(command) else []


def _discarded(command: Command, _home: str) -> Iterator[str]:
    if not _outlasts_the_call(command):
        return
    git = GitCall.of(command)
    discards = {
        "reset": git.given.has("--hard"),
        "checkout": git.given.has(GIT_FORCE) or "--" in git.words or "." in git.given.operands,
        "stash": git.action in ("drop", "clear"),
        **dict.fromkeys(("restore", "switch", "clean", "worktree"), True),
    }
    folder = command.path(git.options.value("-C") or ".")
    if discards.get(git.name) and git.may_discard() and not is_replaceable(folder):
        yield git.name


OVERWRITE = Rule(
    "remote-overwrite",
    "replaces a vital file on another machine or in a live store, where it is not saved",
    [call("tee|truncate|shred|dd|cp|mv")],
    _overwritten,
)
RULES = (
    Rule(
        "remote-remove",
        "removes data on another machine, where it is not saved",
        [call(removal.REMOVERS)],
        _removed_elsewhere,
    ),
    Rule(
        "remove-if-cd-fails",
        "removes what lies in the wrong folder if the `cd` before it fails",
        [call(removal.REMOVERS)],
        _removed_if_cd_fails,
        advice="Write `cd FOLDER && …`, or give the whole path.",
    ),
    Rule("unsaved-remove", "removes data that undo cannot bring back", [call(removal.REMOVERS)], _removed_here),
    Rule("server-data", "removes a server's data outside the project", [call(removal.REMOVERS)], _served_here),
    Rule("volume-delete", "replaces a guest's disk with an empty one", [call("qemu-img", "create")], _created_over),
    OVERWRITE,
    OVERWRITE.also([call("scp|rsync")], _uploaded_over),
    Rule("remote-git-discard", "discards uncommitted work on another machine", [call("git")], _discarded),
)
