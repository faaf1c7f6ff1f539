"""How much of what a call does to local files its words tell. In doubt they do not, and all that changes counts."""

import os
import re

from audit.model.actions import Edit, Other, Run, Sql
from audit.model.call import Call
from audit.model.command import Command, Glob, Reading, is_known
from audit.shell.effects import Effect, effects_of, names_all_effects
from audit.shell.git import GitCall
from audit.shell.options import split
from audit.shell.read_only import only_reads

_PLAIN_WRAPPERS = frozenset("sudo env time timeout nice nohup command builtin exec eval bash sh dash zsh ssh".split())
_RUN_MORE = frozenset(
    "source . eval trap xargs alias shopt patch gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd".split()
)
_OUTPUT_OPTIONS = r"-f(print|ls)|-o$|--output|--backup|-[a-z]*b[a-z]*$|--pre"
_WITH_OUTPUT_OPTIONS = frozenset("find git less rg cp mv ln install".split())
_RUN_GIT_HOOKS = ("commit", "push")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin")
_SCRIPTED_EDITORS = ("perl", "ruby", "awk", "gawk")
_SED_DOES_MORE = r"(?:^|[;/{!\sgpI\d$])[wWe](?:\s|$)|^-\w*f|^--file"
_TEXT = r"""(?ms)\\.|'[^']*+'|"(?>[^"\\]++|\\.)*+"|<<-?\s*['"]?(\w+)['"]?([^\n]*+)\n(?>(?![ \t]*+\1$)[^\n]*+\n?)*+"""
_STARTS_A_JOB = r"(?<![&|<>;])&(?![&>])"
_SERVERS_TOOL = r"(?i)mcp|__"


def may_change_files(call: Call, reading: Reading) -> bool:
    """The clients' own other tools wait for people or subagents, whose changes are not theirs."""
    if isinstance(call.action, Other | Sql):
        return bool(call.action.paths or re.search(_SERVERS_TOOL, " ".join(call.as_rules_see_it[0].tools)))
    if isinstance(call.action, Run):
        return not is_wholly_known(call, reading) or any(map(_changes_here, reading.commands))
    return bool(call.edits)


def goes_on(call: Call, reading: Reading) -> bool:
    """Whether it leaves something running on this machine when it reports its end."""
    if not isinstance(call.action, Run):
        return False
    if call.action.in_background and not call.has_failed:
        return True
    programs = [each.program for each in reading.commands if each.is_local]
    if "&" not in call.action.command or call.action.dialect != "posix" or "wait" in programs:
        return "setsid" in programs
    return bool(re.search(_STARTS_A_JOB, re.sub(_TEXT, r"x\2", call.action.command)))


def is_wholly_known(call: Call, reading: Reading) -> bool:
    if not isinstance(call.action, Run):
        return isinstance(call.action, Edit)
    if reading.gaps or reading.scripts:
        return False
    wrappers = reading.wrapper_ids()
    here = [each for each in reading.commands if not each.place.hosts]  # a container may share the project's folder
    if not all(each.is_local and _tells_all(each, id(each) in wrappers) for each in here):
        return False
    changes = [changes for each in here if (changes := _changes_here(each))]
    if changes and any(each.program == "find" for each in here):  # its folder stands in for the names that it prints
        return False
    return len(changes) < 2 or not any(_depends_on_the_disk(effect) for each in changes for effect in each)


def makes_hard_links(command: Command) -> bool:
    """What is then written under the new name changes a file that neither the words nor inotify name."""
    if command.program == "ln":
        return not split(command.args).has("-s --symbolic")
    if command.program == "cp":
        return split(command.args).has("-l --link")
    return command.program == "link"


def _changes_here(command: Command) -> list[Effect]:
    return effects_of(command) if command.is_local else []


def _tells_all(command: Command, is_wrapper: bool) -> bool:
    if command.words and os.path.dirname(command.words[0]) not in _SYSTEM_FOLDERS:
        return False
    if is_wrapper and command.program not in _PLAIN_WRAPPERS:
        return False
    if not is_wrapper and (not names_all_effects(command) or _writes_more(command)):
        return False
    words = [
        word for effect in effects_of(command) for word in (effect.word, *(effect.copy.sources if effect.copy else ()))
    ]
    return not words or (all(map(_is_plain, words)) and os.path.isdir(command.cwd))


def _writes_more(command: Command) -> bool:
    program = command.program
    if program in _SCRIPTED_EDITORS and not only_reads(command):
        return True
    if program in ("sed", "gsed"):
        return any(re.search(_SED_DOES_MORE, word) for word in command.args)
    if program == "git" and GitCall.of(command).name in _RUN_GIT_HOOKS:
        return True
    has_output = program in _WITH_OUTPUT_OPTIONS and any(re.match(_OUTPUT_OPTIONS, word) for word in command.args)
    return has_output or program in _RUN_MORE or "-delete" in command.args or makes_hard_links(command)


def _is_plain(word: str) -> bool:
    return is_known(word) and not (isinstance(word, Glob) and re.search(r"\*\*|\(", word))


def _depends_on_the_disk(effect: Effect) -> bool:
    """What it reaches is not what it would have reached before the line's other changes."""
    return bool(effect.copy) or isinstance(effect.word, Glob)
