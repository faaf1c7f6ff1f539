"""Whether a `CallPattern` names a command or a call. Built-in rules and the user's are matched alike."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate
from functools import lru_cache, partial

from audit.config.guard import CallPattern, Globs, as_tuple
from audit.model.call import Call, Guise
from audit.model.command import Command
from audit.model.paths import covers
from audit.model.patterns import encodable, linear_pattern
from audit.shell.hosts import hosts_of
from audit.shell.options import arguments_of, leads_with, only_informs
from audit.shell.targets import hosts_addressed
from audit.shell.wrappers import WRAPPERS

_WILDCARDS = frozenset("*?[")


def fits(globs: Globs, texts: Iterable[str], *, any_case: bool = False) -> bool:
    """Whether any of the globs matches any of the texts."""
    return bool(globs) and any(map(matcher(globs, any_case), texts))


def _fits_word(glob: str, word: str) -> bool:
    return fits(glob, (word,))


@lru_cache(maxsize=2048)
def matcher(globs: Globs, any_case: bool = False) -> Callable[[str], object]:
    """Most globs are names or their starts, and compiling an expression takes as long as judging a command."""
    choices = [_unslashed(os.path.expanduser(choice.strip())) for glob in as_tuple(globs) for choice in glob.split("|")]
    if any_case:
        return re.compile("|".join(map(translate, choices)), re.IGNORECASE).match
    wild = [choice for choice in choices if not _WILDCARDS.isdisjoint(choice.removesuffix("*"))]
    names = frozenset(choices).difference(wild)
    starts = tuple(name[:-1] for name in names if name.endswith("*"))
    if wild:
        is_wild = re.compile("|".join(map(translate, wild))).match
        return lambda text: text in names or text.startswith(starts) or is_wild(text)
    return (lambda text: text in names or text.startswith(starts)) if starts else names.__contains__


def _unslashed(path: str) -> str:
    return path.rstrip("/") or path


def has_arguments(globs: Globs, args: Sequence[str]) -> bool:
    """Each glob matches an argument. One with a space matches arguments in a row."""
    if not globs:
        return True
    line = f" {' '.join(args)} "
    args = [*args, *(_unslashed(word) for word in args if word.endswith("/"))]
    return all(fits(glob, args) or (" " in glob and fits(f"*[ ]{glob}[ ]*", [line])) for glob in as_tuple(globs))


def matches_command(pattern: CallPattern, command: Command) -> bool:
    if pattern.program and not fits(pattern.program, (command.program, *command.words[:1]), any_case=True):
        return False
    if pattern.host and not _reaches_host(pattern, command):
        return False
    return matches_arguments(pattern, command)


def _reaches_host(pattern: CallPattern, command: Command) -> bool:
    """An `ssh` is left to what it starts, whose arguments `unless` and exceptions can see, unless it is named."""
    from storage.reads.targets import matches  # few have a rule about hosts

    is_wrapper = command.program in WRAPPERS and not pattern.program
    hosts = command.place.hosts if is_wrapper else (*hosts_of(command), *hosts_addressed(command))
    names = [host.lower() for host in hosts]
    return any(matches(names, choice.strip()) for glob in as_tuple(pattern.host) for choice in glob.split("|"))


def matches_arguments(pattern: CallPattern, command: Command) -> bool:
    needed = _needed_word(pattern.subcommand, pattern.args)
    if needed and not any(map(needed, command.args)):  # which is quicker than telling options from operands
        return False
    leading = pattern.subcommand.split()
    given = arguments_of(command)
    if not leads_with(given, [partial(_fits_word, glob) for glob in leading]):
        return False
    args = (*command.args, *given.options)  # -rf counts as -r and as -f too
    if pattern.path and not _names_path(pattern.path, command, given.operands):
        return False
    return has_arguments(pattern.args, args) and not fits(pattern.unless, args) and not only_informs(command)


@lru_cache(maxsize=1024)
def _needed_word(subcommand: str, args: Globs) -> Callable[[str], object] | None:
    globs = needed_words(subcommand, args)
    return matcher(globs) if globs else None


def needed_words(subcommand: str, args: Globs) -> tuple[str, ...]:
    """What one whole argument must match, unlike an option that is part of a word, or several arguments in a row."""
    plain = (glob for glob in as_tuple(args) if re.fullmatch(r"\w[\w:*]*(\|\w[\w:*]*)*", glob))
    globs = subcommand.split()[:1] or [f"{each}*" for each in next(plain, "").split("|") if each]  # a slash may follow
    return tuple(globs)


def matches_call(pattern: CallPattern, call: Call, commands: Callable[[], Iterable[Command]]) -> bool:
    if not matches_input(pattern, call):
        return False
    return not pattern.is_about_commands or any(matches_command(pattern, command) for command in commands())


def matches_input(pattern: CallPattern, call: Call) -> bool:
    """The keys that need no command."""
    if not matches_tool(pattern, call):
        return False
    return not pattern.path or pattern.is_about_commands or _is_below(pattern.path, call.action.paths)


def matches_tool(pattern: CallPattern, call: Call) -> bool:
    """By its name and the fields of its input."""
    return any(_matches_guise(pattern, guise) for guise in call.as_rules_see_it)


def changes_path(patterns: Globs, command: Command) -> bool:
    from audit.guard.changed_paths import changed_by, is_named  # few have a rule about paths

    return any(is_named(pattern, file) for file in changed_by(command) for pattern in as_tuple(patterns))


def _names_path(patterns: Globs, command: Command, operands: Sequence[str]) -> bool:
    from audit.guard.changed_paths import File, is_named

    files = (File(command.place.machine, command.path(word)) for word in operands)
    is_operand = any(is_named(pattern, file) for file in files for pattern in as_tuple(patterns))
    return is_operand or changes_path(patterns, command)


def _matches_guise(pattern: CallPattern, guise: Guise) -> bool:
    if pattern.tool and not fits(pattern.tool, guise.tools):
        return False
    if not pattern.pattern:
        return True
    value = guise.fields.get(pattern.field)
    return value is not None and bool(linear_pattern(pattern.pattern).search(encodable(str(value))))


def _is_below(patterns: Globs, paths: Iterable[str]) -> bool:
    return any(covers(pattern, path) for path in paths for pattern in as_tuple(patterns))
