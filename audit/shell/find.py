"""The expression of a `find` command."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import Struct

from audit.model.command import SOME_FOLDER, SOMETHING, Command, Glob, once_per_command

_OPTION = r"-[HLPEXdsx]+|-O\d"
_DEPTHS = {"(": 1, ")": -1}
RUNNING = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_NO_TEST = frozenset(
    "-depth -d -xdev -mount -print -print0 -ls -follow -noleaf -true -a -and ! -not ( ) -delete".split()
)
_NAMING = frozenset("-name -iname -path -ipath -wholename -regex -iregex".split())
_WITH_VALUE = _NAMING | set("-maxdepth -mindepth -type -printf -newer -user -size".split())


class Find(Struct):
    starts: list[str]
    commands: list[list[str]]  # of -exec and its kin
    deletes: bool = False
    is_filtered: bool = False
    tests: dict[str, str] = {}

    @property
    def found(self) -> list[str]:
        """Paths that stand for all that it finds. One that ends in `/.` or `/./*` stands for a whole tree."""
        if not self.is_filtered:
            end = "/./*" if "-mindepth" in self.tests else "/."
            kinds = (Glob if "*" in end or isinstance(start, Glob) else str for start in self.starts)
            return [kind(start.rstrip("/") + end) for kind, start in zip(kinds, self.starts, strict=True)]
        name = self.tests.get("-name", SOMETHING)
        return [f"/dev/{name}" if start == "/dev" else start + SOME_FOLDER for start in self.starts]


def split_find(args: Sequence[str]) -> tuple[list[str], list[str], Iterator[str]]:
    """Its options, the folders where it starts, and the words of its expression."""
    options = list(takewhile(lambda word: word[:1] == "-" and re.fullmatch(_OPTION, word), args))
    rest = args[len(options) :]
    starts = list(takewhile(lambda word: word[:1] != "-" and word not in ("(", "!"), rest))
    return options, starts or ["."], iter(rest[len(starts) :])


def take_command(words: Iterator[str]) -> list[str]:
    """The one that follows `-exec` or its kin."""
    return list(takewhile(lambda word: word not in (";", "+"), words))


@once_per_command
def read_find(command: Command) -> Find:
    _, starts, words = split_find(command.args)
    find = Find(starts, [])
    depth, is_negated, has_acted = 0, False, False
    for word in words:
        if word in RUNNING:
            find.commands.append(take_command(words))
        elif word in _NAMING and is_negated:
            next(words, "")  # all but a few names is as good as all
        elif word in _WITH_VALUE:
            find.tests[word] = next(words, "")
            find.is_filtered |= not find.deletes and _narrows(word, find.tests)
        elif word in ("-o", "-or") and not (depth or has_acted):
            find.is_filtered = False  # the action belongs to the last alternative
        else:
            find.deletes |= word == "-delete"
            find.is_filtered |= not find.deletes and word not in _NO_TEST  # a test after -delete comes too late
        has_acted |= word in RUNNING or word.startswith(("-delete", "-print"))
        depth += _DEPTHS.get(word, 0)
        is_negated = word in ("!", "-not")
    return find


def _narrows(test: str, tests: dict[str, str]) -> bool:
    if test in ("-type", "-maxdepth"):  # all files, or all folders, below a folder are as good as the folder
        return tests.get("-type", "d") != "d" and (tests["-type"] != "f" or "-maxdepth" in tests)
    return test not in ("-mindepth", "-printf") and tests[test] != "*"
