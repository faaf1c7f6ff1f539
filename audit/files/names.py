"""The real file names behind a command's words: what a glob matches, and what `find` or `grep -l` would print."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from audit.files.listers import NoAnswer, names_in, output
from audit.files.place import HERE, Place
from audit.model.command import SOMETHING, UNKNOWN, Command, Glob, Whereabouts, is_known
from audit.shell.find import RUNNING, read_find, split_find, take_command
from audit.shell.options import split
from audit.shell.writers import redirected_files

# `find` is run with these alone, so that it can do nothing but list.
_FIND_OPTIONS = frozenset("-H -L -P -E".split())
_FIND_WORDS = frozenset(
    """( ) ! -not -a -and -o -or -depth -xdev -mount -follow -noleaf -daystart -prune -empty -true -false
    -readable -writable -executable -nouser -nogroup""".split()
)
_FIND_TESTS = frozenset(
    """-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -type -xtype -maxdepth
    -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -newer -newermt -anewer -cnewer
    -mtime -mmin -atime -amin -ctime -cmin""".split()
)
_FIND_ACTIONS = RUNNING | {"-delete", "-print", "-print0"}


def matches(word: str, cwd: str, place: Place = HERE) -> list[str]:
    """A word as the shell passes it on. One that is not known gives nothing."""
    if not is_known(word) or not (word.startswith("/") or is_known(cwd)) or "\0" in word:
        return []
    if not isinstance(word, Glob):
        return [word]
    return place.glob(word.pattern, cwd) or [str(word)]


def matches_here(word: Glob, cwd: str, where: Whereabouts) -> list[str]:
    """For the reader. On another machine, a glob stays one."""
    return [word] if where.machine else matches(word, cwd)


def paths(command: Command, words: Iterable[str], place: Place = HERE) -> Iterator[str]:
    """`..` is left for the file system to resolve, since it may follow a symlink."""
    return (os.path.join(command.cwd, name) for word in words if word for name in matches(word, command.cwd, place))


def found_by_find(command: Command, env: Mapping[str, str]) -> list[str] | None:
    """All that its actions would get, and perhaps more. None where that cannot be told."""
    args = [name for word in command.args for name in matches(word, command.cwd) or [word]]
    options, starts, words = split_find(args)
    if not _FIND_OPTIONS.issuperset(options):
        return None
    expression: list[str] = []
    for word in words:
        if word in RUNNING:
            take_command(words)
        if word in _FIND_ACTIONS:
            expression.append("-print0")
        elif word in _FIND_TESTS:
            expression += [word, next(words, "")]
        elif word in _FIND_WORDS:
            expression.append(word)
        else:
            return None
    if "-print0" not in expression:
        expression = ["(", *(expression or ["-true"]), ")", "-print0"]
    if "-delete" in args:
        expression.insert(0, "-depth")
    return _listed(["find", *options, *starts, *expression], command.cwd, env)


def with_real_names(
    commands: Sequence[Command], wanted: Sequence[Command], env: Mapping[str, str]
) -> Iterator[Command]:
    """The wanted commands, once for each name that an earlier `find` or `grep -l` feeds them."""
    stand_ins: dict[str, tuple[Command, str]] = {}
    listings: dict[int, list[str] | None] = {}
    ids = set(map(id, wanted))
    for command in commands:
        if id(command) in ids:
            stand_in = next((each for each in stand_ins if _holds(command, each)), None)
            lister, start = stand_ins[stand_in] if stand_in else (None, "")
            if lister and id(lister) not in listings:
                listings[id(lister)] = (found_by_find if lister.program == "find" else _found_by_grep)(lister, env)
            names = listings.get(id(lister))
            if stand_in and names is not None:
                own = names if isinstance(start, Glob) else [name for name in names if name.startswith(start)]
                yield from (each for name in own for each in _filled(command, stand_in, name))
            else:
                yield command
        if command.is_local and command.program == "find":
            find = read_find(command)
            stand_ins |= {each: (command, start) for each, start in zip(find.found, find.starts, strict=True)}
        elif command.is_local and _lists_files(command):
            stand_ins |= dict.fromkeys((SOMETHING, UNKNOWN), (command, ""))


def _lists_files(command: Command) -> bool:
    return command.program in ("grep", "egrep", "fgrep") and split(command.args, "-e -f").has(
        "-l -L --files-with-matches --files-without-match"
    )


def _found_by_grep(command: Command, env: Mapping[str, str]) -> list[str] | None:
    if command.stdin or (command.place.parent and command.place.parent.program in ("find", "xargs")):
        return None
    args = [name for word in command.args for name in matches(word, command.cwd) or [word]]
    return _listed([command.program, "--null", "--devices=skip", *args], command.cwd, env)


def _listed(argv: list[str], cwd: str, env: Mapping[str, str]) -> list[str] | None:
    if not all(map(is_known, argv)):
        return None
    locale = {name: env[name] for name in ("LANG", "LC_ALL", "LC_CTYPE", "TZ") if name in env}
    with suppress(NoAnswer):
        data = output(argv, cwd, locale, fine=(0, 1, 2))  # an unreadable folder is no reason to doubt the rest
        return None if data is None else names_in(data)
    return None


def _holds(command: Command, stand_in: str) -> bool:
    """A `find` without tests is represented by its folder, which is a stand-in only for what `find` feeds."""
    if is_known(stand_in):
        parent = command.place.parent
        return stand_in in command.args and bool(parent and parent.program in ("find", "xargs"))
    return any(_fill(word, stand_in, "") != word for word in (*command.args, *(r.target for r in command.redirects)))


def _fill(word: str, stand_in: str, name: str, part: str = "") -> str:
    """`part` takes the name's place inside a longer word."""
    if word == stand_in:
        return name
    is_distinct = not is_known(stand_in) and len(stand_in) > 1
    return word.replace(stand_in, part) if is_distinct and stand_in in word else word


def _filled(command: Command, stand_in: str, name: str) -> Iterator[Command]:
    """The reader cannot tell `${f%.js}.ts` from `$f.ts`, so both are meant."""
    name, parent = os.path.join(".", name) if name.startswith("-") else name, command.place.parent
    if parent and parent.program == "find" and "-execdir" in parent.args:
        folder, name = os.path.split(name)
        command, name = replace(command, cwd=os.path.join(command.cwd, folder)), f"./{name}"
    is_extended = any(f"{stand_in}." in word for word in (*command.args, *redirected_files(command)))
    for part in (name, os.path.splitext(name)[0]) if is_extended else (name,):
        words = tuple(_fill(word, stand_in, name, part) for word in command.words)
        redirects = tuple(replace(each, target=_fill(each.target, stand_in, name, part)) for each in command.redirects)
        yield replace(command, words=words, redirects=redirects)
