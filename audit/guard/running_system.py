"""What leaves a machine unable to start or to be reached, and with it any undo."""

import os
import re
from collections.abc import Iterator

from audit.guard import removal
from audit.guard.rule import Rule, call
from audit.model.command import Command
from audit.shell.effects import effects_of
from audit.shell.find import read_find
from audit.shell.options import arguments_of

_NEEDED_TO_START = (
    r"/etc/(passwd|g?shadow|group|sudoers|ssh/ssh_host_.*|pam\.d/\*|ld\.so\..*)|/proc/sysrq-trigger|/dev/k?mem"
    r"|/boot/((vmlinuz|initrd|initramfs)[^/\d]*|\*|grub2?|efi(/EFI)?|grub2?/grub\.cfg|(grub2?|efi)/\*)"
    r"|/(usr/)?lib(64)?/([^/]+/)?(libc\.|ld-linux)[^/]*|/(usr/)?(lib(64)?|s?bin)/\*[^/]*|/(usr/)?s?bin/(ba|da)?sh|/sys/firmware/efi/efivars(/.*)?"
)
_PACKAGE_TOOLS = "apt|apt-get|aptitude|dnf|yum|zypper|apk"
_ESSENTIAL = (
    "libc6|glibc|musl|systemd|bash|coreutils|dpkg|apt|rpm|sudo|python3|python3-minimal|proxmox-ve|pve-manager"
    "|linux-image-[*]|linux-image[*]|kernel|--allow-remove-essential|--force-remove-essential|--force-depends"
    "|--force-all|kernel[*]|grub*|libpam0g"
)
_SIMULATING = "-s|--simulate|--assumeno|--assume-no|--test|--no-act"
_SSH = "ssh|sshd|ssh.service|sshd.service|networking|networking.service|systemd-networkd|NetworkManager"


def is_needed(path: str) -> bool:
    return len(path) < 300 and re.fullmatch(_NEEDED_TO_START, path) is not None


def _changed(command: Command, home: str) -> Iterator[str]:
    for effect in effects_of(command).changes:
        is_emptied = bool(
            effect.copy
            and (effect.copy.sources == ["/dev/null"] or ("/lib" in effect.word and _is_there(command, effect.word)))
        )
        is_gone = effect.kind in ("remove", "move") or (effect.kind == "write" and not effect.appends)
        if effect.kind == "move" and removal.is_vital(command, effect.word, home):
            yield effect.word
        elif command.is_local and not effect.redirect and (is_gone or is_emptied):
            yield from [effect.word] if is_needed(command.path(effect.word)) else ()


def _is_there(command: Command, word: str) -> bool:
    return os.path.lexists(command.path(word))


def _swept(command: Command, _home: str) -> list[str]:
    """By age, size or owner, whatever the files are."""
    find = read_find(command.args)
    is_narrow = any(word in ("-name", "-iname", "-path", "-regex", "-empty", "-xtype") for word in command.args)
    removes = find.deletes or any(words[:1] == ["rm"] for words in find.commands)
    starts = (start for start in find.starts if command.path(start) in removal.SYSTEM)
    return list(starts) if removes and find.is_filtered and not is_narrow else []


def _over_ssh(command: Command, _home: str) -> list[str]:
    """A guest or container is still reached through its host."""
    is_on_a_host = command.place.hosts and command.place.machine[-1:] == command.place.hosts[-1:]
    is_virtual = any(re.match(r"veth|tap|tun|wg|docker|br-|dummy", word) for word in arguments_of(command).operands)
    return [command.program] if is_on_a_host and not is_virtual else []


SYSTEM_FILES = Rule(
    "system-files",
    "removes, moves or replaces what a machine needs to start or to let anybody in",
    [call(f"{removal.REMOVERS}|mv|cp|ln|tee|truncate|dd")],
    _changed,
)
RULES = (
    SYSTEM_FILES,
    Rule(SYSTEM_FILES.id, SYSTEM_FILES.does, [call("find")], _swept),
    Rule(
        "essential-packages",
        "removes a package without which the system does not work",
        [
            call(_PACKAGE_TOOLS, "remove|purge|erase|autoremove|del|rm", _ESSENTIAL, unless=_SIMULATING),
            call("dpkg|rpm|pacman", "", "-r|-P|-e|-R|--remove|--purge|--erase", _ESSENTIAL, unless="--test|--no-act"),
        ],
    ),
    Rule(
        "lock-out",
        "cuts the way by which this host is reached",
        [
            call("ip", "l|link set", "down"),
            call("ip", "a|addr|address|r|route flush", unless="cache"),
            call("ip", "r|route del|delete default"),
            call("ifdown"),
            call("ifconfig", "* down"),
            call("nmcli", "n|networking off"),
            call("systemctl", "stop|disable|mask", _SSH),
            call("service", f"{_SSH} stop"),
            call(_PACKAGE_TOOLS, "remove|purge|erase|del", "openssh-server|openssh", unless=_SIMULATING),
            call("iptables", "INPUT|OUTPUT DROP", "-P|--policy"),
            call("nft", "add|create chain", "*hook input*policy drop*"),
            call("iptables", "", "-I|-A", "INPUT", "DROP|REJECT", unless="-s|-p|-i|-d|-m|--source|--dport"),
            call("ufw", "reset"),
            call("ufw", "deny|reject 22|22/tcp|ssh|OpenSSH"),
        ],
        _over_ssh,
    ),
)
