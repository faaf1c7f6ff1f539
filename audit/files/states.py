"""How one path stands, short of its content."""

import os
import stat
from collections.abc import Callable

from audit.files.place import HERE, Place
from storage.file_state import Kind, State

_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


def look(path: str, place: Place = HERE) -> State:
    """The state of a path, short of its content."""
    try:
        return state_of(path, place.lstat(path), place)
    except (FileNotFoundError, NotADirectoryError):
        return absent(path, place)
    except OSError:
        return State(place.name(path), "unknown", skipped="unreadable", place=place.route)


def absent(path: str, place: Place = HERE) -> State:
    return State(place.name(path), "absent", place=place.route)


def kind_of(mode: int) -> Kind:
    return _KINDS.get(stat.S_IFMT(mode), "special")


def state_of(path: str, status: os.stat_result, place: Place = HERE) -> State:
    kind = kind_of(status.st_mode)
    return State(
        place.name(path),
        kind,
        size=None if kind == "folder" else status.st_size,
        mode=stat.S_IMODE(status.st_mode),
        uid=status.st_uid,
        gid=status.st_gid,
        skipped="special" if kind == "special" else None,
        inode=status.st_ino,
        mtime_ns=status.st_mtime_ns,
        place=place.route,
    )


def look_again(path: str, real_folder: Callable[[str], str] | None = None, place: Place = HERE) -> State:
    """For a path that was real once. If a folder in it has become a symlink, what lies behind is another file."""
    folder = os.path.dirname(path)
    return look(path, place) if (real_folder or place.realpath)(folder) == folder else absent(path, place)
