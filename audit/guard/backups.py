"""Backups and snapshots, and mirrors that delete."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from audit.guard import removal
from audit.guard.path_kinds import BUILD_OUTPUT, is_replaceable, is_served
from audit.guard.rule import Rule, call
from audit.model.command import Command, is_known
from audit.model.paths import MAX_PATH_CHARS
from audit.shell.effects import effects_of
from audit.shell.hosts import remote_path
from audit.shell.options import arguments_of, operand_readings

_BACKUP_STORE = (
    r"(?i)/((?!home/|Users/|root/)([^/]+/){1,4})?([\w-]*backups?|dumps?|borg|restic|pbs|\.?snapshots|wal[_-]archive)/.+"
    r"|/var/lib/vz/(dump|images)/.+|/var/lib/libvirt/images/.+|/mnt/(datastore/|pve/[^/]+/images/).+"
)
_BESIDE_BACKUPS = r".*\.(log|tmp|part|partial|lock|pid|notes|dat|sha256|md5)|/var/backups/(dpkg|apt|alternatives)\..*"
_TYPED_LOSS = r"(?m)^(?:purge|delete|prune|truncate) "
_SERVED = ("/srv/", "/mnt/", "/data", "/tank", "/var/lib/", "/etc/")
_DEPLOYED = BUILD_OUTPUT | {"public", "site", "html", "static", "staticfiles", "release"}


def _stored_backups(command: Command, _home: str) -> Iterator[str]:
    for effect in effects_of(command):
        path = command.path(effect.word)[:MAX_PATH_CHARS]
        is_stored = effect.kind == "remove" and re.fullmatch(_BACKUP_STORE, path)
        if is_stored and not re.fullmatch(_BESIDE_BACKUPS, path) and not is_replaceable(path):
            yield effect.word


def _mirrored(command: Command, home: str) -> Iterator[str]:
    """The folder that `rsync` would make the same as another."""
    for *sources, destination in (each for each in operand_readings(arguments_of(command)) if len(each) > 1):
        plain = replace(command, words=("rsync", "--", *sources, destination), redirects=())
        for copy in filter(None, (effect.copy for effect in effects_of(plain))):
            there = replace(command, place=replace(command.place, machine=command.place.machine + copy.machine))
            takes_contents = any(source.endswith(("/", ".")) for source in sources)
            if (takes_contents and removal.is_vital(there, copy.destination, home)) or (
                _matters(there, there.path(copy.destination), home) and not all(map(_is_a_build, sources))
            ):
                yield destination


def _matters(there: Command, folder: str, home: str) -> bool:
    if there.is_local:
        is_backup = re.fullmatch(_BACKUP_STORE, f"{folder[:MAX_PATH_CHARS]}/*") is not None
        is_data = folder.startswith(_SERVED) and removal.holds_data(there, folder, home)
        return (is_backup or is_data or is_served(folder, home)) and not is_replaceable(folder)
    return not is_replaceable(folder)


def _synced(command: Command, _home: str) -> Iterator[str]:
    """The bucket or remote that is made the same as another folder."""
    for operands in operand_readings(arguments_of(command)):
        verb = next((at for at, word in enumerate(operands) if word in ("sync", "rsync", "mirror")), len(operands))
        if len(folders := operands[verb + 1 :]) == 2:
            source, destination = folders
            is_remote = ":" in destination or command.program in ("mc", "mcli") or not command.is_local
            if is_remote and not _is_a_build(source) and not is_replaceable(destination):
                yield destination


def _is_a_build(source: str) -> bool:
    names = [name for name in source.split("/") if is_known(name) and name not in ("", ".", "*")]
    return not remote_path(source) and not _DEPLOYED.isdisjoint(names[-2:])


_BACKUP = "deletes backups or snapshots"
_MIRROR = "deletes all that its source lacks from a folder that is not saved"

RULES = (
    Rule(
        "backup-delete",
        _BACKUP,
        [
            call("restic|rustic|autorestic", "forget|prune", unless="-n"),
            call("resticprofile", "forget|prune|*.forget"),
            call("restic|rustic", "key remove"),
            call("restic", "rewrite", "--forget", unless="-n"),
            call("borg|borgmatic", "delete|prune|rdelete|repo-delete|recreate", unless="-n|--cache-only"),
            call("kopia", "snapshot|snap delete|expire"),
            call("duplicity", "remove-*", "--force"),
            call("duplicacy|bupstash", "prune|rm|remove", unless="-d|-dry-run"),
            call("rdiff-backup", "", "--remove-older-than*|remove"),
            call("tarsnap", "", "-d|--nuke"),
            call("velero", "backup|backups delete"),
            call("velero", "delete backup|backups"),
            call("pgbackrest", "stanza-delete|expire"),
            call("pgbackrest", "restore", "--delta|--force"),
            call("barman|wal-g", "delete"),
            call("snapper", "delete|remove|rm|rollback|undochange|delete-config"),
            call("timeshift", "", "--delete|--delete-all|--restore"),
            call("tmutil", "delete|deletelocalsnapshots"),
            call("vssadmin|wbadmin", "[Dd]elete"),
            call("proxmox-backup-client", "forget|prune"),
            call("proxmox-backup-client", "snapshot|group|namespace forget|delete"),
            call("proxmox-backup-manager", "datastore remove"),
            call("proxmox-backup-manager", "prune-job run"),
            call("proxmox-backup-manager", "disk wipe"),
            call("proxmox-backup-manager", "pull", "--remove-vanished*", unless="false|0|*=false"),
            call("proxmox-tape", "format|erase"),
            call("pvesm", "prune-backups"),
            call("clickhouse-backup|pbm|medusa|pg_probackup", "delete|delete-*"),
            call("mt", "erase|weof"),
            call("restic|rustic", "restore", "--delete", unless="-n"),
            call("restic", "repair index|packs|snapshots", "--forget"),
            call("bup", "rm|prune-older"),
            call("bpexpdate|amrmtape|nsrmm", "", "-d|--erase"),
            call("kopia", "maintenance run", "--safety=none"),
            call("mariabackup|xtrabackup|mariadb-backup", "", "--force-non-empty-directories"),
            call("pg_archivecleanup", unless="-n"),
            call("sanoid", "", "--force-prune"),
        ],
    ),
    Rule("backup-delete", _BACKUP, [call("bconsole")], lambda command, _: re.findall(_TYPED_LOSS, command.stdin)[:1]),
    Rule("backup-delete", _BACKUP, [call(removal.REMOVERS)], _stored_backups),
    Rule("mirror-delete", _MIRROR, [call("robocopy", "", "/MIR|/mir|/PURGE|/purge", unless="/L|/l")]),
    Rule("mirror-delete", _MIRROR, [call("rsync", "", "--del|--delete*", unless="-n")], _mirrored),
    Rule(
        "mirror-delete",
        _MIRROR,
        [
            call("rclone", "sync", unless="-n|-i|--interactive|--backup-dir"),
            call("aws", "s3 sync", "--delete"),
            call("gsutil", "rsync", "-d", unless="-n"),
            call("gcloud", "storage rsync", "--delete-unmatched-destination-objects"),
            call("s3cmd|s5cmd|b2", "sync", "--delete|--delete-removed"),
            call("azcopy", "sync", "--delete-destination", unless="false|*=false"),
            call("mc|mcli", "mirror", "--remove"),
            call("ossutil*|coscli|obsutil|oci", "", "sync", "--delete"),
            call("rclone", "bisync", "--force|--resync", unless="-n"),
        ],
        _synced,
    ),
)
