"""The files that `patch` or `git apply` would change."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence

from audit.config.files import MEGABYTE
from audit.files.names import paths
from audit.files.saving import read_text
from audit.files.survey import Target
from audit.model.command import Command
from audit.shell.options import Arguments

_MAX_BYTES = 20 * MEGABYTE
_NAMES = r"(?m)^(?:---|\*\*\*) ([^\t\r\n]+).*\n(?:\+\+\+|---) ([^\t\r\n]+)"
_HEADER_OF_GIT = r'(?m)^diff --git ("?a/.{1,4096}?) ("?b/.+)$'  # all that a rename or a binary file has


def patched(command: Command, given: Arguments, line: Sequence[Command], top: str | None = None) -> Iterator[Target]:
    """`top` is the repository's folder, for Git. The patch may come from anywhere in the command `line`."""
    if given.has("--dry-run --check --stat --numstat --summary --cached") and not given.has("--apply"):
        return
    is_git = command.program == "git"
    folder = os.path.join(top or command.cwd, given.value("-d --directory") or "")
    strip = given.value("-p --strip") or ("1" if is_git else "")
    named = [] if is_git else [*given.operands[:1], *given.values("-o --output")]
    patch_files = [*(given.operands if is_git else given.operands[1:]), *given.values("-i --input")]
    names = named or [_stripped(name, strip) for text in _texts(command, patch_files, line) for name in _names(text)]
    for path in dict.fromkeys(os.path.join(folder, name) for name in names if name):
        yield Target(path, follow=False)
        yield from (Target(path + suffix, follow=False, tentative=True) for suffix in (".orig", ".rej"))


def _texts(command: Command, patch_files: list[str], line: Sequence[Command]) -> Iterator[str]:
    yield from dict.fromkeys(each.stdin for each in line)
    files = [*paths(command, patch_files + command.input_files)]
    files = files or [path for each in line if each.program == "cat" for path in paths(each, each.args)]
    yield from (read_text(path, _MAX_BYTES) for path in files)


def _names(text: str) -> Iterator[str]:
    for pair in (*re.findall(_NAMES, text), *re.findall(_HEADER_OF_GIT, text)):
        for name in map(str.rstrip, pair):
            if name.startswith('"'):
                yield os.fsdecode(codecs.escape_decode(os.fsencode(name[1:-1]), "ignore")[0])
            elif name != "/dev/null" and not name.endswith(("****", "----")):
                yield name


def _stripped(name: str, strip: str) -> str:
    return "/".join(name.split("/")[int(strip) :]) if strip.isdecimal() else os.path.basename(name)
