"""The group `destructive`: what nothing brings back."""

import re
from collections.abc import Iterator

from audit.guard import administration, disks, removal
from audit.guard.rule import Rule, call
from audit.model.command import Command

_EXT = "mke2fs|mkfs.ext?"
_SFDISK_READS = "-l|-d|-J|-s|-g|-F|-V|-T|-n|-v|--list*|--dump|--json|--show-*|--verify|--no-act|--backup-pt-sectors"


def _guests(command: Command, _home: str) -> Iterator[str]:
    return (word for word in command.args if re.fullmatch(r"/?nodes/[^/]*/(qemu|lxc)/[^/]*/?", word))


def _typed_write(command: Command, _home: str) -> list[str]:
    return re.findall(r"(?m)^(?:w|clean(?: all)?)$", command.stdin)[:1]


DISK_WRITE = Rule("disk-write", "overwrites a disk", [call(disks.PROGRAMS)], disks.written_disks)
UNKNOWN_DEVICE = Rule(
    "unknown-device",
    "writes to a device whose name cannot be known, and which may be a disk",
    [call(disks.PROGRAMS)],
    disks.written_devices,
    "ask",
)
RULES = (
    Rule(
        "guest-destroy",
        "destroys a guest and its disks",
        [call("qm|pct", "des|dest*"), call("virsh", "undefine", "--remove-all-storage")],
    ),
    Rule("guest-destroy", "destroys a guest and its disks", [call("pvesh", "delete")], _guests),
    Rule("zpool-destroy", "destroys a ZFS pool", [call("zpool", "destroy|labelclear")]),
    Rule("zfs-destroy", "destroys a ZFS dataset or snapshot", [call("zfs", "destroy", unless="-n")]),
    Rule(
        "mkfs",
        "formats a disk",
        [
            call(_EXT, unless="-n"),
            call("mkfs.xfs", unless="-N"),
            call("mkfs.ntfs|mkntfs", unless="-n|--no-action"),
            call("mkfs|mkfs.[!exn]*|mkfs.e[!x]*|mkfs.exfat|mkfs.nilfs2|mkdosfs|mkexfatfs|newfs|newfs_*|format-volume"),
            call("format|format.com", "[A-Za-z]:*"),
        ],
        disks.formatted,
    ),
    Rule(
        "disk-wipe",
        "wipes a disk",
        [
            call("blkdiscard|sg_format|sg_sanitize|nwipe|clear-disk"),
            call("wipefs", "", "-a|--al*|-o|--offset", unless="-n|--no-act"),
            call("nvme", "format|sanitize|delete-ns"),
            call("hdparm", "", "--security-erase*|--trim-sector-ranges*"),
            call("badblocks", "", "-w"),
            call("diskutil", "erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat"),
            call("diskutil", "apfs|ap deleteVolume*|deleteContainer|eraseVolume"),
            call("zpool", "create", "-f", unless="-n"),
            call("pvcreate", "", "-ff|-f|--force", unless="-t|--test"),
            call("ceph-volume", "lvm zap"),
            call("ceph", "orch device zap"),
            call("make-bcache", "", "--wipe-bcache"),
            call("pvesh", "set */disks/wipedisk"),
            call("drbdadm", "", "wipe-md|create-md"),
            call("storcli*|perccli*|ssacli|hpssacli|arcconf", "", "del|delete|DELETE|erase"),
            call("megacli*", "", "-[Cc]fg[Ll]d[Dd]el|-[Cc]fg[Cc]lr"),
            call("sedutil-cli", "", "--revert*|--yesIreallywanttoERASE*"),
        ],
    ),
    Rule(
        "partition-table",
        "erases partitions",
        [
            call("sgdisk", "", "-Z|-z|-o|-d|-R|-l|--zap*|--clear|--delete|--repl*|--load*", unless="-P|--pretend"),
            call("parted", "", "mklabel|mktable|rm"),
            call("sfdisk", "*", unless=f"{_SFDISK_READS}|--part-*|-a|--append"),
            call("remove-partition"),
        ],
    ),
    Rule("partition-table", "erases partitions", [call("fdisk|gdisk|diskpart")], _typed_write),
    Rule(
        "lvm-remove",
        "destroys a logical volume, or what it lies on",
        [
            call("lvremove|vgremove|pvremove", unless="-t|--test"),
            call("lvm", "lvremove|vgremove|pvremove", unless="-t|--test"),
        ],
    ),
    Rule(
        "luks-erase",
        "destroys the keys of an encrypted disk",
        [call("cryptsetup", "luksFormat|luksErase|erase", unless="--test-args")],
    ),
    Rule("raid-destroy", "overwrites the members of a RAID array", [call("mdadm", "", "--zero*|--create|-C")]),
    Rule(
        "ceph-destroy",
        "destroys a Ceph pool or OSD",
        [
            call("ceph", "osd pool delete|rm"),
            call("ceph", "osd destroy|purge"),
            call("ceph", "fs rm"),
            call("ceph", "fs volume rm"),
            call("rados", "purge|rmpool"),
            call("cephadm", "rm-cluster"),
            call("pveceph", "osd|pool|fs destroy"),
            call("pveceph", "purge|destroypool|destroyosd"),
        ],
    ),
    DISK_WRITE,
    DISK_WRITE.also([call("partclone*|ntfsclone")], disks.restored_onto),
    DISK_WRITE.also([call("tar", "", "-c|--create|c*f*")], disks.archived_onto),
    UNKNOWN_DEVICE,
    Rule(
        "remove-system",
        "removes the root, a system folder or a home folder",
        [call(removal.REMOVERS)],
        removal.system_folders,
    ),
    Rule(
        "system-permissions",
        "changes the owner or mode of all files of the system",
        [call(administration.PERMITTING)],
        administration.system_trees,
    ),
    Rule(
        "remove-if-empty",
        "removes the root, a system folder or a home folder if a value that cannot be known is empty",
        [call(removal.REMOVERS)],
        removal.system_folders_if_empty,
        "ask",
        'Write the path out, or write "${name:?}", which stops the shell where the value is empty.',
    ),
)
