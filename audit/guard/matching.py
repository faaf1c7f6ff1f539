"""Whether a `CallPattern` names a command or a call. Built-in rules and the user's are matched alike."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate
from functools import lru_cache

from audit.claude.message import Message
from audit.config.section import covers
from audit.guard.settings import CallPattern, Globs, each
from audit.redact.settings import linear_pattern
from audit.shell.model import Command, absolute
from audit.shell.options import arguments_of

_PATH_FIELD = r"(?i)(.*_|[a-z]*)(paths?|file|filename|dir|directory)|source|destination"
_H_IS_NO_HELP = ("shutdown", "reboot", "halt", "poweroff", "df", "du", "free", "ls", "sort", "w")


def fits(globs: Globs, texts: Iterable[str], *, any_case: bool = False) -> bool:
    """Whether any of the globs matches any of the texts."""
    return bool(globs) and any(map(_compiled(globs, any_case).match, texts))


@lru_cache(maxsize=1024)
def _compiled(globs: Globs, any_case: bool) -> re.Pattern[str]:
    choices = (_unslashed(os.path.expanduser(choice.strip())) for glob in each(globs) for choice in glob.split("|"))
    return re.compile("|".join(map(translate, choices)), re.IGNORECASE if any_case else 0)


def _unslashed(path: str) -> str:
    return path.rstrip("/") or path


def only_informs(command: Command) -> bool:
    """Help, a version or a simulation, in the spellings that programs share."""
    if command.args in (("-h",), ("-V",), ("/?",)):
        return command.args != ("-h",) or command.program not in _H_IS_NO_HELP
    given = arguments_of(command)
    if given.has("--dry-run --dryrun"):
        return given.value("--dry-run") not in ("false", "none", "0")
    shared = ("-help", "-whatif", "-whatif:$true", "-?")
    return given.has("--help --version") or any(word.lower() in shared for word in command.args)


def has_arguments(globs: Globs, args: Sequence[str]) -> bool:
    """Each glob matches an argument. One with a space matches arguments in a row."""
    if not globs:
        return True
    line = f" {' '.join(args)} "
    args = [*args, *(_unslashed(word) for word in args if word.endswith("/"))]
    return all(fits(glob, args) or (" " in glob and fits(f"*[ ]{glob}[ ]*", [line])) for glob in each(globs))


def matches_command(pattern: CallPattern, command: Command) -> bool:
    if pattern.program and not fits(pattern.program, (command.program, *command.words[:1]), any_case=True):
        return False
    if pattern.host and not fits(pattern.host, command.place.hosts, any_case=True):
        return False
    return matches_arguments(pattern, command)


def matches_arguments(pattern: CallPattern, command: Command) -> bool:
    leading = pattern.subcommand.split()
    if leading and not fits(leading[0], command.args):  # which is quicker than telling options from operands
        return False
    given = arguments_of(command)
    if len(given.operands) < len(leading) or not all(map(fits, leading, zip(given.operands))):
        return False
    args = (*command.args, *given.options)  # -rf counts as -r and as -f too
    if pattern.path and not _is_below(pattern.path, map(command.path, given.operands)):
        return False
    return has_arguments(pattern.args, args) and not fits(pattern.unless, args) and not only_informs(command)


def matches_call(pattern: CallPattern, message: Message, commands: Callable[[], Iterable[Command]]) -> bool:
    if not matches_input(pattern, message):
        return False
    return not pattern.is_about_commands or any(matches_command(pattern, command) for command in commands())


def matches_input(pattern: CallPattern, message: Message) -> bool:
    """The keys that need no command."""
    if pattern.tool and not fits(pattern.tool, [message.tool or ""]):
        return False
    if pattern.path and not pattern.is_about_commands and not _is_below(pattern.path, paths_in(message)):
        return False
    if not pattern.pattern:
        return True
    value = message.input.get(pattern.field)
    return value is not None and bool(linear_pattern(pattern.pattern, "pattern").search(encodable(str(value))))


def paths_in(message: Message) -> list[str]:
    """The files that a tool's input names, by the usual names of such fields."""
    values = [value for name, value in message.input.items() if re.fullmatch(_PATH_FIELD, name)]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    return [absolute(os.path.expanduser(text), message.cwd) for text in texts if isinstance(text, str) and text]


def encodable(text: str) -> str:
    """RE2 refuses the half of an emoji."""
    return text.encode(errors="replace").decode()


def _is_below(patterns: Globs, paths: Iterable[str]) -> bool:
    return any(covers(pattern, path) for path in paths for pattern in each(patterns))
