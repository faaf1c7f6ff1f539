"""The files that a command would change, as self-protection needs to know them."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from audit.guard import disks
from audit.guard.databases import bare_sql
from audit.guard.matching import only_informs
from audit.guard.removal import removed
from audit.shell.find import read_find
from audit.shell.model import UNKNOWN, Command, Glob
from audit.shell.options import arguments_of
from audit.shell.outputs import output_of

_CHANGING = frozenset(
    "rm unlink shred truncate tee sponge patch gzip bzip2 xz zstd dos2unix unix2dos trash trash-put vi vim nvim nano "
    "ed ex emacs sudoedit set-content add-content clear-content out-file remove-item move-item".split()
)
_CHANGING_ACCESS = frozenset({"chmod", "chown", "chgrp", "chattr", "setfacl", "touch"})
_COPYING = frozenset({"cp", "mv", "ln", "install", "rsync", "scp", "copy-item"})
_IN_PLACE = frozenset({"sed", "gsed", "perl", "ruby", "yq", "awk", "gawk"})
_WRITING_SQL = (
    r"(?i)\b(insert|update|delete|drop|alter|create|vacuum|replace\s+into|pragma[^;=]*=)\b|\.(restore|import|read)"
)


class Effect(NamedTuple):
    word: str
    extent: Literal["file", "tree", "access"] = "file"
    content: str = UNKNOWN  # that a settings file has afterwards


def effects_of(command: Command) -> Iterator[Effect]:
    for redirect in command.redirects:
        if redirect.writes:
            is_whole = redirect.operator == ">" and redirect.descriptor in ("", "1") and ".json" in redirect.target
            yield Effect(redirect.target, content=_printed(command) if is_whole else UNKNOWN)
    if command.program in _ACTING and (effects := list(_of_program(command))) and not only_informs(command):
        yield from effects


def _printed(command: Command) -> str:
    return command.stdin if command.words == ("cat",) else output_of(command) if command.program else UNKNOWN


def _of_program(command: Command) -> Iterator[Effect]:
    program, given = command.program, arguments_of(command)
    if program in ("rm", "remove-item", "find"):
        yield from (Effect(word, "tree") for word in removed(command))
    if program == "tee" and not given.has("-a --append"):
        yield from (Effect(word, content=command.stdin) for word in given.operands)
    elif program in _COPYING:
        yield from _of_copying(command)
    elif program in _CHANGING_ACCESS:
        yield from (Effect(word, "access") for word in given.operands)
    else:
        yield from map(Effect, _changed_files(command))


def _changed_files(command: Command) -> list[str]:
    program, given = command.program, arguments_of(command)
    if program in _CHANGING:
        return [] if program.endswith(("zip", "zip2", "xz", "zstd")) and given.has("-c -k -l -t") else given.operands
    if program in _IN_PLACE:
        return given.operands if given.has("-i --in-place --inplace") else []
    if program == "find":
        find = read_find(command.args)
        name = find.tests.get("-name", UNKNOWN)
        return [Glob(f"{start}/{name}") for start in find.starts] if find.deletes else []
    if program == "sqlite3":
        return given.operands[:1] if re.search(_WRITING_SQL, bare_sql(command)) else []
    if program == "tar":
        return given.values("-C --directory") if given.has("-x --extract") or "x" in "".join(command.args[:1]) else []
    if program == "audit":
        return given.values("--to") or given.operands[1:2] if given.operands[:1] == ["restore"] else []
    return disks.outputs_of(command)


def _of_copying(command: Command) -> Iterator[Effect]:
    given = arguments_of(command)
    folder = given.value("-t --target-directory") if command.program != "rsync" else None
    *sources, target = [*given.operands, folder] if folder else given.operands or [""]
    if sources:
        yield Effect(target, "tree" if given.has("--delete") else "file")
    for source in sources:
        yield Effect(posixpath.join(target, posixpath.basename(source)))
        if command.program == "mv":
            yield Effect(source, "tree")


_ACTING = (
    _CHANGING | _CHANGING_ACCESS | _COPYING | _IN_PLACE | {"find", "sqlite3", "tar", "audit", "dd", "curl", "wget"}
)
