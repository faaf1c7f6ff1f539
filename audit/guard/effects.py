"""The files that a command would change, as self-protection needs to know them."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from audit.guard.databases import bare_sql
from audit.guard.matching import only_informs
from audit.guard.removal import removed
from audit.shell.find import read_find
from audit.shell.model import UNKNOWN, Command, Glob, Redirect
from audit.shell.options import Arguments, arguments_of
from audit.shell.outputs import output_of
from audit.shell.writers import WRITERS, Writing, writing_of

_WRITING_SQL = (
    r"(?i)\b(insert|update|delete|drop|alter|create|vacuum|replace\s+into)\b|\bpragma\s+[\w.]+\s*="
    r"|\.(restore|import|read)"
)


class Effect(NamedTuple):
    word: str
    extent: Literal["file", "tree", "access"] = "file"
    content: str = UNKNOWN  # that a settings file has afterwards
    redirect: Redirect | None = None


def effects_of(command: Command) -> Iterator[Effect]:
    for redirect in command.redirects:
        if redirect.writes:
            is_whole = redirect.operator == ">" and redirect.descriptor in ("", "1") and ".json" in redirect.target
            yield Effect(redirect.target, "file", _printed(command) if is_whole else UNKNOWN, redirect)
    if command.program in _ACTING and (effects := list(_of_program(command))) and not only_informs(command):
        yield from effects


def _printed(command: Command) -> str:
    return command.stdin if command.words == ("cat",) else output_of(command) if command.program else UNKNOWN


def _of_program(command: Command) -> Iterable[Effect]:
    if other := _OTHERS.get(command.program):
        return other(command, arguments_of(command))
    writing = writing_of(command)
    return _of_writer(command, writing) if writing else ()


def _of_writer(command: Command, writing: Writing) -> Iterable[Effect]:
    given, words = writing.given, writing.words
    match writing.writer.way:
        case "copy":
            return _of_copying(command, given)
        case "remove":
            trees = set(removed(command))
            return (Effect(word, "tree" if word in trees else "file") for word in words)
        case "chmod" if words and re.fullmatch(r"0*[0-3]?[0-7]?[0-7]|[au]*-\w*r\w*", words[0]):
            return map(Effect, words[1:])  # what its owner cannot read is as good as gone
        case "chmod" | "chown" | "touch" | "mkdir":
            return (Effect(word, "access") for word in words)
        case "compress" if given.has("-k --keep"):
            return ()
    is_piped = command.program in ("tee", "sponge") and not given.has("-a --append")
    return (Effect(word, content=command.stdin if is_piped else UNKNOWN) for word in words)


def _of_copying(command: Command, given: Arguments) -> Iterator[Effect]:
    is_rsync = command.program == "rsync"
    folder = None if is_rsync else given.value("-t --target-directory")
    *sources, target = [*given.operands, folder] if folder else given.operands or [""]
    if is_rsync and given.has("-n"):
        return
    if sources:
        yield Effect(target)
    for source in sources:
        copy = posixpath.join(target, posixpath.basename(source))
        yield Effect(copy, "tree" if given.has("--delete") else "file")
        if command.program == "mv":
            yield Effect(source, "tree")


def _of_find(command: Command, _: Arguments) -> Iterator[Effect]:
    if trees := removed(command):
        return (Effect(word, "tree") for word in trees)
    find = read_find(command.args)
    name = find.tests.get("-name", UNKNOWN)
    return (Effect(Glob(f"{start}/{name}")) for start in find.starts if find.deletes)


def _of_sqlite(command: Command, given: Arguments) -> Iterable[Effect]:
    return map(Effect, given.operands[:1]) if re.search(_WRITING_SQL, bare_sql(command)) else ()


def _of_tar(command: Command, given: Arguments) -> Iterable[Effect]:
    extracts = given.has("-x --extract") or re.fullmatch(r"\w*x\w*", "".join(command.args[:1]))
    return map(Effect, given.values("-C --directory")) if extracts else ()


def _of_restore(_: Command, given: Arguments) -> Iterable[Effect]:
    return map(Effect, given.values("--to") or given.operands[1:2]) if given.operands[:1] == ["restore"] else ()


# Programs that are no plain writers.
_OTHERS: dict[str, Callable[[Command, Arguments], Iterable[Effect]]] = {
    "find": _of_find,
    "sqlite3": _of_sqlite,
    "tar": _of_tar,
    "unzip": lambda _, given: map(Effect, given.values("-d")),
    "audit": _of_restore,
}
_ACTING = WRITERS.keys() | _OTHERS.keys()
