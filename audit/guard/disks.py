"""Writing straight onto a disk."""

import os
import re
from collections.abc import Iterator

from audit.model.command import Command, is_known
from audit.shell.effects import effects_of
from audit.shell.options import arguments_of, split
from audit.shell.writers import WRITERS

PROGRAMS = "|".join(["cp", *(name for name, writer in WRITERS.items() if writer.way == "write" and name != "truncate")])

_DISK = (
    r"/dev/(?:(?:sd|hd|vd|xvd|dasd|nvme|zd|mmcblk|md|dm-|loop|rbd|drbd|nbd|bcache|pmem|mtdblock|r?disk|a?da\d)."
    r"|root$|(?!(?:shm|fd|pts|tcp|udp|mqueue|net|snd|input|dri|bus|serial|usb|hugepages|char|cpu|cpuset|vfio|v4l|dvb|pty)/)"
    r"[^/]+/.)"  # such as mapper/, zvol/ and a volume group
)
_IMAGE = r"(?i)\.(img|image|raw|bin|iso|dsk|disk|fs|ext[234]|xfs|btrfs|v?fat|loop)$"
_GUESTS_DISK = r"/var/lib/(vz|libvirt)/|/mnt/pve/|vm-\d+-disk"


def is_disk(path: str) -> bool:
    return path.startswith("/dev/") and re.match(_DISK, path) is not None


def may_be_disk(path: str) -> bool:
    return path.startswith("/dev/") and not is_known(path[5:6]) and not is_disk(path)


def _outputs_of(command: Command) -> list[str]:
    changes = effects_of(command)
    return [effect.word for effect in changes if effect.kind in ("write", "copy") and not effect.redirect]


def written_disks(command: Command, _home: str) -> Iterator[str]:
    return (word for word in _outputs_of(command) if is_disk(command.path(word)))


def written_devices(command: Command, _home: str) -> Iterator[str]:
    return (word for word in _outputs_of(command) if may_be_disk(command.path(word)))


def formatted(command: Command, _home: str) -> list[str]:
    """Nothing where only an image file gets a file system."""
    operands = arguments_of(command).operands
    paths = [command.path(word) for word in operands if word.isprintable()]
    if command.is_local:
        paths = [os.path.realpath(path) for path in paths]
    has_image = any(re.search(_IMAGE, path) or (command.is_local and os.path.isfile(path)) for path in paths)
    has_disk = any(path.startswith("/dev/") or re.search(_GUESTS_DISK, path) for path in paths)
    return [] if has_image and not has_disk and len(paths) == len(operands) else [command.program]


def archived_onto(command: Command, _home: str) -> list[str]:
    given = arguments_of(command)
    return [word for word in given.values("-f --file") or given.operands[1:2] if is_disk(command.path(word))]


def restored_onto(command: Command, _home: str) -> list[str]:
    outputs = "-o -O --output --overwrite"
    return [word for word in split(command.args, outputs).values(outputs) if is_disk(command.path(word))]
