"""Noticing that this package or one of its libraries is upgraded or removed."""

import os
import time
from contextlib import suppress

import msgspec

from audit.hook import launcher

_PACKAGES = os.path.dirname(os.path.dirname(msgspec.__file__))
_INSTALLER_NS = 10 * 10**9  # one may take so long to fill the last folder that it has made


def installation() -> list[tuple[int, int]] | None:
    """Changes with each upgrade."""
    with suppress(OSError):
        return [(status.st_ino, status.st_mtime_ns) for status in map(os.stat, (launcher.__file__, _PACKAGES))]
    return None


def is_from_an_upgrade(error: Exception) -> bool:
    """Whether a module may be missing, or empty, only because an installer is at work."""
    if not isinstance(error, ImportError | AttributeError):
        return False
    parts = installation()
    return parts is None or any(0 <= time.time_ns() - changed_ns < _INSTALLER_NS for _, changed_ns in parts)
