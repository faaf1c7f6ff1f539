"""What a command does to files, as far as its words tell. Guard, self-protection, redaction and undo all ask here."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from msgspec.structs import replace

from audit.model.command import UNKNOWN, Command, Glob, Redirect, once_per_command
from audit.shell.copies import COPYING, Copy, copy_by
from audit.shell.find import read_find
from audit.shell.git import GitCall
from audit.shell.options import arguments_of, only_informs, split
from audit.shell.outputs import output_of
from audit.shell.read_only import only_reads
from audit.shell.removed_trees import TREES_REMOVED
from audit.shell.sql import bare_sql
from audit.shell.writers import STREAMS, WRITERS, Way, Writing, writing_of

Kind = Literal[
    "write",  # in place, and so through a link
    "edit",  # a file that is there; the word may also be a script
    "create",  # unless it is there
    "remove",
    "move",  # away from here
    "copy",  # to here, or into the folder here
    "compress",  # or unpack: the file gives way to one with or without the suffix
    "mode",
    "owner",
    "alter",  # something at or below the path, which the words do not name
]

_WRITING_SQL = (
    r"(?i)\b(insert|update|delete|drop|alter|create|vacuum|replace\s+into)\b|\bpragma\s+[\w.]+\s*="
    r"|\.(restore|import|read)"
)
_FIND_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}


class Effect(NamedTuple):
    kind: Kind
    word: str  # as it was written: perhaps relative, a glob, or not known
    is_tree: bool = False  # a folder is meant with all that it holds
    content: str = UNKNOWN  # what is written; of a `mode`, the mode
    appends: bool = False
    suffix: str = ""  # of an edit's backup, or of the compressed file
    keeps_original: bool = False
    redirect: Redirect | None = None
    copy: Copy | None = None

    @property
    def is_elsewhere(self) -> bool:
        """Than on the command's own machine."""
        return bool(self.copy and self.copy.machine)


@once_per_command
def effects_of(command: Command) -> list[Effect]:
    if not command.redirects and command.program not in _ACTING:
        return []
    effects = [_of_redirect(command, each) for each in command.redirects if each.writes and not _is_stream(each.target)]
    if command.program in _ACTING and (own := list(_of_program(command))) and not only_informs(command):
        effects += own
    return effects


def names_all_effects(command: Command) -> bool:
    """Whether the program changes nothing but what its words name."""
    if writing := writing_of(command):
        return not writing.writer.writes_more
    return command.program in TREES_REMOVED or only_reads(command)


def _is_stream(word: str) -> bool:
    return word.startswith(STREAMS) and ".." not in word


def _of_redirect(command: Command, redirect: Redirect) -> Effect:
    takes_stdout = redirect.descriptor in ("", "1") and redirect.operator in (">", ">>")
    content = _printed(command) if takes_stdout else UNKNOWN
    appends = redirect.operator.endswith(">>")
    return Effect("write", redirect.target, content=content, appends=appends, redirect=redirect)


def _printed(command: Command) -> str:
    if command.words == ("cat",):
        return command.stdin
    return output_of(command) if command.program else UNKNOWN


def _of_program(command: Command) -> Iterator[Effect]:
    trees = TREES_REMOVED[command.program](command) if command.program in TREES_REMOVED else []
    yield from (Effect("remove", word, is_tree=True) for word in trees)
    if other := _OTHERS.get(command.program):
        yield from other(command)
    elif writing := writing_of(command):
        removed = set(trees)
        yield from (each for each in _WAYS[writing.writer.way](command, writing) if each.word not in removed)
    elif command.program in COPYING:
        yield from _of_copy(command)


def _each(kind: Kind) -> Callable[[Command, Writing], Iterable[Effect]]:
    return lambda _, writing: (Effect(kind, word) for word in writing.words)


def _written(command: Command, writing: Writing) -> Iterable[Effect]:
    if command.program not in ("tee", "sponge"):
        return (Effect("write", word) for word in writing.words)
    appends = writing.given.has("-a --append")
    return (Effect("write", word, content=command.stdin, appends=appends) for word in writing.words)


def _edited(command: Command, writing: Writing) -> Iterable[Effect]:
    suffix = None if "awk" in command.program else writing.given.value("-i --in-place")
    return (Effect("edit", word, suffix=suffix or "") for word in writing.words)


def _copied(command: Command, writing: Writing) -> Iterable[Effect]:
    if command.program == "install" and writing.given.has("-d --directory"):
        return (Effect("create", word) for word in writing.words)
    return _of_copy(command)


def _of_copy(command: Command) -> Iterator[Effect]:
    if copy := copy_by(command):
        yield Effect("copy", copy.destination, copy=copy)
        if copy.removes_sources:
            yield from (Effect("move", source, is_tree=True) for source in copy.sources)


def _compressed(command: Command, writing: Writing) -> Iterable[Effect]:
    suffix = _SUFFIXES[command.program.replace("un", "")]
    is_tree, keeps = writing.given.has("-r --recursive"), writing.given.has("-k --keep")
    return (Effect("compress", word, is_tree, suffix=suffix, keeps_original=keeps) for word in writing.words)


def _given_a_mode(_: Command, writing: Writing) -> Iterable[Effect]:
    """A mode such as `-x` passes for an option, so any operand may be a file."""
    mode, is_tree = "".join(writing.words[:1]), writing.given.has("-R --recursive")
    return (Effect("mode", word, is_tree, content=mode) for word in writing.words)


def _of_find(command: Command) -> Iterable[Effect]:
    yield from (Effect("write", word) for option, word in pairwise(command.args) if option in _FIND_WRITES)
    find = read_find(command)
    if find.deletes and not TREES_REMOVED["find"](command):
        yield from (Effect("remove", Glob(f"{start}/{find.tests.get('-name', UNKNOWN)}")) for start in find.starts)


def _of_git(command: Command) -> Iterable[Effect]:
    """What other subcommands change, only the repository can tell."""
    if any(word.partition("=")[0] == "--output" for word in command.args):
        return (Effect("write", word) for word in split(command.args, "--output").values("--output"))
    if "mv" not in command.args or (call := GitCall.of(command)).name != "mv" or call.given.has("-n"):
        return ()
    folders = call.options.values("-C")
    operands = [posixpath.join(*folders, word) if folders else word for word in call.given.operands]
    return _of_copy(replace(command, program="mv", words=("mv", "--", *operands)))


def _altered(words: Iterable[str]) -> Iterable[Effect]:
    return (Effect("alter", word) for word in words)


def _of_sqlite(command: Command) -> Iterable[Effect]:
    return _altered(arguments_of(command).operands[:1] if re.search(_WRITING_SQL, bare_sql(command)) else ())


def _of_tar(command: Command) -> Iterable[Effect]:
    given = arguments_of(command)
    extracts = given.has("-x --extract") or re.fullmatch(r"\w*x\w*", "".join(command.args[:1]))
    return _altered(given.values("-C --directory") if extracts else ())


def _of_audit(command: Command) -> Iterable[Effect]:
    given = arguments_of(command)
    if given.operands[:1] != ["restore"]:
        return ()
    return _altered(given.values("--to") or given.operands[1:2])


_WAYS: dict[Way, Callable[[Command, Writing], Iterable[Effect]]] = {
    "write": _written,
    "edit": _edited,
    "remove": _each("remove"),
    "copy": _copied,
    "compress": _compressed,
    "patch": _each("alter"),
    "touch": _each("create"),
    "mkdir": _each("create"),
    "chmod": _given_a_mode,
    "chown": _each("owner"),
}
# Programs that are no plain writers.
_OTHERS: dict[str, Callable[[Command], Iterable[Effect]]] = {
    "find": _of_find,
    "git": _of_git,
    "sqlite3": _of_sqlite,
    "tar": _of_tar,
    "unzip": lambda command: _altered(arguments_of(command).values("-d")),
    "audit": _of_audit,
}
_ACTING = WRITERS.keys() | _OTHERS.keys() | TREES_REMOVED.keys() | COPYING
