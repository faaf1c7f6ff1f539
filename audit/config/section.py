"""What the sections of `config.toml` are built from."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from audit.model.paths import comparable, lies_below
from audit.model.patterns import linear_pattern


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of `config.toml`. Checks that go beyond types raise `BadValue` in `__post_init__`."""


class BadValue(ValueError):
    """Names the key inside its section, so that the message can point at its line."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"`{key}`: {problem}")


def check_pattern(key: str, pattern: str) -> None:
    try:
        linear_pattern(pattern)
    except ValueError as cause:
        raise BadValue(key, f"{cause}; write an RE2 expression, without look-around or backreferences") from cause


def expand(path: str) -> str:
    """A path or glob as the user meant it: `~` is the home folder, and a trailing slash changes nothing."""
    return os.path.normpath(os.path.expanduser(path))


def covers(pattern: str, path: str) -> bool:
    """Whether the path is the folder or file that the pattern names, or lies below it. `**/` is any folders or none."""
    pattern, path = comparable(expand(pattern)), comparable(path)
    if not any(char in pattern for char in "*?[{"):
        if os.path.isabs(pattern):
            return lies_below(path, pattern)
        return f"/{pattern}/" in f"/{path}/"
    return _glob(pattern).match(path) is not None


@lru_cache(maxsize=256)
def _glob(pattern: str) -> re.Pattern[str]:
    """A relative pattern may start at any depth."""
    from wcmatch import glob

    anchored = pattern if os.path.isabs(pattern) else f"**/{pattern}"
    expressions, _ = glob.translate([anchored, f"{anchored}/**"], flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE)
    return re.compile("|".join(expressions))


def suggestion(given: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(given, names, n=1, cutoff=0.5)
    return f"did you mean `{close[0]}`?" if close else f"the choices are {', '.join(names)}"
