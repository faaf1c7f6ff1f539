"""Paths as this machine compares them."""

import re
import sys

MAX_PATH_CHARS = 4096
IS_MACOS = sys.platform == "darwin"


def comparable(path: str) -> str:
    """On macOS, letter case makes no difference, and `/etc`, `/tmp` and `/var` lie in `/private`."""
    return re.sub(r"^/private(?=/(?:etc|tmp|var)(?:/|$))", "", path.lower()) if IS_MACOS else path


def lies_below(path: str, folder: str) -> bool:
    """Or is that folder."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
