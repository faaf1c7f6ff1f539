"""Writing straight onto a disk."""

import re
from collections.abc import Iterator

from audit.model.command import Command, is_known
from audit.shell.effects import effects_of
from audit.shell.writers import WRITERS

PROGRAMS = "|".join(["cp", *(name for name, writer in WRITERS.items() if writer.way == "write" and name != "truncate")])

_DISK = (
    r"/dev/(?:(?:sd|hd|vd|xvd|dasd|nvme|zd|mmcblk|md|dm-|loop|rbd|drbd|nbd|bcache|pmem|mtdblock|r?disk|a?da\d)."
    r"|root$|(?!(?:shm|fd|pts|tcp|udp|mqueue|net|snd|input|dri|bus|serial|usb|hugepages|char|cpu|cpuset|vfio|v4l|dvb|pty)/)"
    r"[^/]+/.)"  # such as mapper/, zvol/ and a volume group
)


def is_disk(path: str) -> bool:
    return path.startswith("/dev/") and re.match(_DISK, path) is not None


def may_be_disk(path: str) -> bool:
    return path.startswith("/dev/") and not is_known(path[5:6]) and not is_disk(path)


def _outputs_of(command: Command) -> list[str]:
    changes = effects_of(command).changes
    return [effect.word for effect in changes if effect.kind in ("write", "copy") and not effect.redirect]


def written_disks(command: Command, _home: str) -> Iterator[str]:
    return (word for word in _outputs_of(command) if is_disk(command.path(word)))


def written_devices(command: Command, _home: str) -> Iterator[str]:
    return (word for word in _outputs_of(command) if may_be_disk(command.path(word)))
