"""The paths that an inline script names. Most of its strings are no path at all."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from audit.files.names import paths
from audit.model.command import Command
from audit.shell.readers import inline_script

_BETWEEN_QUOTES = r"""['"`]([^'"`\n\0]{1,1000})(?=['"`])"""
_JOINED = r"""(?:['"][^'"\n\0]{1,255}['"]\)? ?[/,] ?){1,8}['"][^'"\n\0]{1,255}['"]"""  # `join("src", "a.py")`
_TAKES_FOLDERS = r"\b(?:rmtree|rm_rf|rm_r|rmSync|remove_tree|rename|renameSync|move)\b"
_WALKS = r"\b(?:r?glob|iglob|globSync|walk|listdir|scandir|iterdir|readdir|readdirSync)\b"
_WRITES = r"""\b(?:write_?(?:text|bytes|File)|file_put_contents|unlink|remove\(|rename|inplace)|, ?['"][wa]b?['"]"""
_UP_TO_A_VARIABLE = r"^.*(?:\}|\$\w+)/|^/"  # as in f"{root}/a.py" and `root + "/a.py"`
_MAX_NAMES, _MAX_FOLDERS = 5000, 10


def named_paths(scripts: Iterable[Command]) -> Iterator[str]:
    """Those that exist. Folders count only where the script may remove or move one, or rewrite what it finds in one."""
    for command in scripts:
        text = inline_script(command)
        found = dict.fromkeys([*command.args, *re.findall(_BETWEEN_QUOTES, text), *_joined(text)])
        names = list(islice(found, _MAX_NAMES))
        folders = list(filter(os.path.isdir, paths(command, (name for name in names if name.strip("/")))))
        tails = [re.sub(_UP_TO_A_VARIABLE, "", name) for name in names]
        inside = (os.path.join(folder, tail) for folder in folders[:_MAX_FOLDERS] for tail in tails)
        yield from filter(os.path.isfile, paths(command, [*names, *inside]))
        if re.search(_WALKS, text) and re.search(_WRITES, text):
            starts = [os.path.dirname(name.partition("*")[0]) for name in names if "*" in name]
            yield from [*folders, *filter(os.path.isdir, paths(command, starts))] or paths(command, ["."])
        elif re.search(_TAKES_FOLDERS, text):
            yield from (folder for folder in folders if os.path.basename(folder) not in (".", ".."))


def _joined(text: str) -> Iterator[str]:
    for run in re.findall(_JOINED, text):
        yield from accumulate(re.split("['\"]", run)[1::2], os.path.join)
