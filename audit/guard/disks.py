"""Writing straight onto a disk."""

import re
from collections.abc import Iterator

from audit.shell.model import Command, is_known
from audit.shell.options import arguments_of

WRITERS = "dd|dcfldd|dc3dd|ddrescue|tee|cp|pv|shred|mkswap|curl|wget|sponge|scrub|qemu-img"

_DISK = (
    r"/dev/(?:(?:sd|hd|vd|xvd|dasd|nvme|zd|mmcblk|md|dm-|loop|rbd|drbd|nbd|bcache|pmem|mtdblock|r?disk|a?da\d)."
    r"|root$|(?!(?:shm|fd|pts|tcp|udp|mqueue|net|snd|input|dri|bus|serial|usb|hugepages|char|cpu|vfio|v4l|dvb|pty)/)"
    r"[^/]+/.)"  # such as mapper/, zvol/ and a volume group
)


def is_disk(path: str) -> bool:
    return path.startswith("/dev/") and re.match(_DISK, path) is not None


def may_be_disk(path: str) -> bool:
    return path.startswith("/dev/") and not is_known(path[5:6]) and not is_disk(path)


def outputs_of(command: Command) -> list[str]:
    """The files that one of `WRITERS` writes."""
    given = arguments_of(command)
    if command.program in ("dd", "dcfldd", "dc3dd"):
        return [word[3:] for word in command.args if word.startswith("of=")]
    if command.program in ("curl", "wget", "pv"):
        return given.values("-O --output-document" if command.program == "wget" else "-o --output")
    if command.program == "qemu-img":
        return given.operands[-1:] if given.operands[:1] == ["convert"] else []
    return {"cp": given.operands[-1:], "ddrescue": given.operands[1:2]}.get(command.program, given.operands)


def written_disks(command: Command, _home: str) -> Iterator[str]:
    return (word for word in outputs_of(command) if is_disk(command.path(word)))


def written_devices(command: Command, _home: str) -> Iterator[str]:
    return (word for word in outputs_of(command) if may_be_disk(command.path(word)))
