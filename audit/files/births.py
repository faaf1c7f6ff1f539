"""Whether a file or folder was touched, or came into being, during a call."""

import os
import struct
from contextlib import suppress

# The kernel stamps files from a clock that lags by up to one tick.
_TICK_NS = 8_000_000

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("=I76xqI164x")  # the mask, and the seconds and nanoseconds of the birth


def was_touched(status: os.stat_result, since_us: int) -> bool:
    return status.st_ctime_ns >= since_us * 1000 - _TICK_NS


def is_new(path: str, since_us: int) -> bool:
    """Where the file system keeps no birth times, a folder is new if all around it and in it was touched."""
    with suppress(OSError):
        if born_ns := birth_ns(path):
            return born_ns >= since_us * 1000 - _TICK_NS
        inside = [os.path.join(path, name) for name in os.listdir(path)] if os.path.isdir(path) else []
        return all(was_touched(os.lstat(each), since_us) for each in (os.path.dirname(path), path, *inside))
    return False


def birth_ns(path: str) -> int:
    """0 where the file system keeps none. On Linux, `os.stat` does not tell it."""
    import ctypes

    statx = getattr(ctypes.CDLL(None), "statx", None)
    buffer = ctypes.create_string_buffer(_STATX.size)
    if statx and statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, buffer) == 0:
        mask, seconds, nanoseconds = _STATX.unpack(buffer.raw)
        return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0
    return int(getattr(os.lstat(path), "st_birthtime", 0) * 10**9)
