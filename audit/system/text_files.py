"""Reading a user's text file."""

import os
import stat


def read_text(path: str, max_bytes: int | None = None) -> str | None:
    """With LF at the end of its lines. None unless it is a regular file: a pipe or a device would never end."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or (max_bytes is not None and status.st_size > max_bytes):
            return None
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read().replace("\r\n", "\n")
    except (OSError, ValueError):
        return None
