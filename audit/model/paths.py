"""Paths as this machine compares them, and the patterns with which users name them."""

import os
import re
import sys
from functools import lru_cache

MAX_PATH_CHARS = 4096
IS_MACOS = sys.platform == "darwin"


def comparable(path: str) -> str:
    """On macOS, letter case makes no difference, and `/etc`, `/tmp` and `/var` lie in `/private`."""
    return re.sub(r"^/private(?=/(?:etc|tmp|var)(?:/|$))", "", path.lower()) if IS_MACOS else path


def lies_below(path: str, folder: str) -> bool:
    """Or is that folder."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def real_path(path: str) -> str:
    """As `os.path.realpath`. Most paths are real already, and Linux can say so in a tenth of the time."""
    try:
        descriptor = os.open(path, os.O_PATH)
        try:
            if os.readlink(f"/proc/self/fd/{descriptor}") == path:
                return path
        finally:
            os.close(descriptor)
    except (OSError, AttributeError):
        pass
    return os.path.realpath(path)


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
