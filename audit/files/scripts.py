"""The paths that an inline script names. Most of its strings are no path at all."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from audit.files.kinds import inline_script
from audit.files.names import paths
from audit.shell.model import Command

_BETWEEN_QUOTES = r"""['"`]([^'"`\n\0]{1,1000})(?=['"`])"""
_JOINED = r"""(?:['"][^'"\n\0]{1,255}['"]\)? ?[/,] ?){1,8}['"][^'"\n\0]{1,255}['"]"""  # `join("src", "a.py")`
_TAKES_FOLDERS = r"\b(?:rmtree|rm_rf|rm_r|rmSync|remove_tree|rename|renameSync|move)\b"
_MAX_NAMES = 5000


def named_paths(scripts: Iterable[Command]) -> Iterator[str]:
    """Those that exist. Folders count only where the script may remove or move one."""
    for command in scripts:
        text = inline_script(command)
        names = islice(dict.fromkeys([*command.args, *re.findall(_BETWEEN_QUOTES, text), *_joined(text)]), _MAX_NAMES)
        yield from filter(os.path.exists if re.search(_TAKES_FOLDERS, text) else os.path.isfile, paths(command, names))


def _joined(text: str) -> Iterator[str]:
    for run in re.findall(_JOINED, text):
        yield from accumulate(re.split("['\"]", run)[1::2], os.path.join)
