"""What leaves a machine unable to start or to be reached, and with it any undo."""

import os
import re
from collections.abc import Iterator

from audit.guard import removal
from audit.guard.path_kinds import is_needed
from audit.guard.rule import Rule, call
from audit.guard.unsaved_data import empties
from audit.model.command import Command
from audit.shell.effects import effects_of
from audit.shell.find import read_find
from audit.shell.options import arguments_of

_BREAKING_MODE = r"0?(000|[0-7]?777|666)|[augo]*-[rw]*x|[ao]\+[rx]*w[rx]*|u-s"
_LETTING_IN = r"/etc/(passwd|shadow|group|sudoers)|.*/\.ssh/authorized_keys"
_PACKAGE_TOOLS = "apt|apt-get|aptitude|dnf|yum|zypper|apk"
_ESSENTIAL = (
    "libc6|glibc|musl|systemd|bash|coreutils|dpkg|apt|rpm|sudo|python3|python3-minimal|proxmox-ve|pve-manager"
    "|linux-image-[*]|linux-image[*]|kernel|--allow-remove-essential|--force-remove-essential|--force-depends"
    "|--force-all|kernel[*]|grub*|libpam0g|libc-bin|systemd-sysv|init|util-linux|lvm2|zfsutils-linux|dnf|yum|busybox"
    "|linux|base|kernel-core|linux-image-amd64|linux-image-generic|proxmox-kernel-[*]|openssl-libs|libssl3|[*]"
)
_SIMULATING = "-s|--simulate|--assumeno|--assume-no|--test|--no-act"
_SSH = "ssh|sshd|ssh.service|sshd.service|networking|networking.service|systemd-networkd|NetworkManager"


def _changed(command: Command, home: str) -> Iterator[str]:
    for effect in effects_of(command):
        is_replaced = effect.copy and "/lib" in effect.word and _is_there(command, effect.word)
        is_gone = effect.kind in ("remove", "move") or (effect.kind == "write" and not effect.appends)
        is_lost = is_gone or is_replaced or empties(command, effect)
        is_lost_here = is_lost and command.is_local and not effect.redirect
        moves_a_vital_folder = effect.kind == "move" and removal.is_vital(command, effect.word, home)
        if moves_a_vital_folder or (is_lost_here and is_needed(command.path(effect.word))):
            yield effect.word


def _is_there(command: Command, word: str) -> bool:
    return os.path.lexists(command.path(word))


def _swept(command: Command, _home: str) -> list[str]:
    """By age, size or owner, whatever the files are."""
    find = read_find(command)
    is_narrow = any(word in ("-name", "-iname", "-path", "-regex", "-empty", "-xtype") for word in command.args)
    removes = find.deletes or any(words[:1] == ["rm"] for words in find.commands)
    starts = (start for start in find.starts if command.path(start) in removal.SYSTEM)
    return list(starts) if removes and find.is_filtered and not is_narrow else []


def _closed(command: Command, _home: str) -> Iterator[str]:
    """One file whose mode or owner the system depends on."""
    setting, *files = arguments_of(command).operands or [""]
    if "-x" in command.args:
        setting, files = "-x", [setting, *files]
    if re.fullmatch(_BREAKING_MODE, setting):
        yield from (word for word in files if is_needed(command.path(word)) or command.path(word) in removal.SYSTEM)


def _lines_deleted(command: Command, _home: str) -> Iterator[str]:
    if any(re.search(r"(^|[/$\d])d$", word) for word in command.args):
        edited = (effect.word for effect in effects_of(command) if effect.kind == "edit")
        yield from (word for word in edited if re.fullmatch(_LETTING_IN, command.path(word)))


def _unpacked_over(command: Command, _home: str) -> list[str]:
    is_on_root = any(command.path(effect.word) == "/" for effect in effects_of(command))
    return [command.program] if is_on_root else []


def _signalled_all(command: Command, _home: str) -> list[str]:
    args = command.args
    return ["-1"] if len(args) > 1 and args[-1] == "-1" and args[0] not in ("-0", "-l") else []


def _on_a_host(command: Command, _home: str) -> list[str]:
    """This machine is often a server too. A guest or container is still reached through its host."""
    is_on_a_host = command.is_local or command.place.machine[-1:] == command.place.hosts[-1:]
    is_virtual = any(re.match(r"veth|tap|tun|wg|docker|br-|dummy", word) for word in arguments_of(command).operands)
    return [command.program] if is_on_a_host and not is_virtual else []


_CUTTING = "cuts the way by which this host is reached"

SYSTEM_FILES = Rule(
    "system-files",
    "removes, moves or replaces what a machine needs to start or to let anybody in",
    [call(f"{removal.REMOVERS}|mv|cp|ln|tee|truncate|dd")],
    _changed,
)
RULES = (
    SYSTEM_FILES,
    SYSTEM_FILES.also([call("find")], _swept),
    SYSTEM_FILES.also([call("chmod")], _closed),
    SYSTEM_FILES.also([call("sed")], _lines_deleted),
    SYSTEM_FILES.also([call("tar|unzip", unless="-k|--keep-*|--skip-old-files")], _unpacked_over),
    SYSTEM_FILES.also(
        [
            call("efibootmgr", "", "-B|--delete-bootnum|-O|--delete-bootorder"),
            call("bootctl", "remove"),
            call("flashrom", "", "-E|--erase|-w|--write"),
            call("flash_erase*|ubiformat|firstboot|jffs2reset"),
            call("userdel|deluser", "root"),
            call("systemctl", "set-default poweroff.target|reboot.target|halt.target|rescue.target|emergency.target"),
            call("systemctl", "mask", "systemd-journald*|systemd-udevd*|dbus*|sysinit.target|multi-user.target"),
        ],
    ),
    Rule("lock-out", _CUTTING, [call("kill")], _signalled_all),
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
        _CUTTING,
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
            call("iptables", "", "-I|-A", "INPUT", "22|ssh", "DROP|REJECT", unless="-s|-i|-m|--source"),
            call("firewall-cmd", "", "--panic-on|--remove-service=ssh|--remove-port=22/tcp|--set-default-zone=drop"),
            call("ufw", "delete allow 22|22/tcp|ssh|OpenSSH"),
            call("ufw", "default deny|reject outgoing"),
            call("usermod|chsh", "", "root", "*/nologin|*/false|--expiredate|-e"),
            call("chage", "root", "-E", "0"),
            call("pkill|killall", "sshd"),
            call("killall5"),
            call("systemctl", "rescue|emergency"),
            call("systemctl", "isolate rescue.target|emergency.target"),
            call("nmcli", "d|dev|device disconnect|down"),
            call("ufw", "reset"),
            call("ufw", "deny|reject 22|22/tcp|ssh|OpenSSH"),
        ],
        _on_a_host,
    ),
)
