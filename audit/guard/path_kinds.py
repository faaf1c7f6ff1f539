"""What a path holds, as far as its name tells."""

import re

from audit.files import coverage
from audit.model.paths import MAX_PATH_CHARS

BUILD_OUTPUT = coverage.BUILD_OUTPUT | {"builds", "_site", "storybook-static"}
DISPOSABLE = (
    r"(?i)(.*[._-])?(caches?|tmp|temp|scratch|trash|thumbnails)([._*-].*)?|node_modules|__pycache__|\.?venv|build|dist"
    r"|\.(npm|_?npx|yarn|pnpm-store|gradle|m2|ccache|node-gyp|tox)"
)
FILE_NAME = (
    r".+\.(txt|log|conf|cfg|json|ya?ml|md|sh|py|pyc|zip|gz|tgz|xz|zst|tar|deb|iso|pid|lock|swp|out|csv|html"
    r"|sql|php|xml|ini|toml|list|service|jpe?g|png|pdf|img|qcow2|raw|rpm|exe|msi)|.*~|\*\.\w+"
)
_REPLACEABLE_FOLDER = (
    rf"{DISPOSABLE}|vendor|bower_components|site-packages|.*\.egg-info|\.?tmp.*"
    r"|.*[._-](build|dist)|build[._-].*|_work"
)
_REPLACEABLE_PATH = (
    r"/(run|var/run|var/lock|dev/shm|var/crash|var/lib/apt/lists|var/lib/systemd/coredump|usr/(local/)?src/[^/]*\d[^/]*"
    r"|usr/share/(doc|man))(/.*)?|.*/releases/[^/*]+|.*/storage/framework/.+"
)
VITAL_FILE = (
    r"/etc/(passwd|g?shadow|group|sudoers|fstab|crypttab|crontab|network/interfaces|ssh/(sshd_config|ssh_host_.*)"
    r"|netplan/.*|corosync/.*|pve/.*(\.cfg|\.conf|\.key)|ceph/.*keyring|(ssl|pki)/(.*/)?private/.*"
    r"|letsencrypt/(archive|live)/.*)|/boot/.*|/(usr/)?lib(64)?/(.*/)?(libc|ld-linux)[.-].*|/(usr/)?s?bin/[^/]+"
    r"|/var/spool/cron/.*|/var/lib/(dpkg/status|pve-cluster/.*)|.*/\.ssh/(authorized_keys|id_[^.]+)"
)
ACCOUNTS_AND_MOUNTS = r"/etc/(passwd|shadow|group|sudoers|fstab)|.*/\.ssh/authorized_keys"
DATA_FILE = (
    r"(?i).*(\.(qcow2?|vmdk|vhdx?|vdi|raw|img|vma|dump|dmp|sql|sqlite3?|db|rdb|aof|ibd|dbf|mdf|ldf|kdbx|tfstate"
    r"|ova|vbk|bkf|fdb|rrd|pst|mbox|luks|jks|keystore|p12|pfx|key|bson|pgdump|backup)(\.(gz|xz|zst|bz2|lzo|gpg|age|enc))?"
    r"|/vzdump-[^/]*(?<!\.log)|/wallet\.dat|/\.env(\.prod\w*)?|/acme\.json|key\.pem"
    r"|(backup|dump|archive)[^.]{0,100}\.(tar|tgz|zip|7z)(\.\w+){0,2})"
)
# A copy of these files, made while their server runs, would not bring them back.
LIVE_STORE = (
    r"/var/(lib/(mysql|mariadb|postgresql|pgsql|mongo(db)?|etcd|redis|influxdb2?|elasticsearch|clickhouse|cassandra|kafka"
    r"|rabbitmq|prometheus|ldap|neo4j|couchdb|scylla|cockroach|zookeeper|samba|krb5kdc|vault|consul|gitea|grafana|lxd|incus"
    r"|containers/storage/volumes|kubelet|ceph|rancher|longhorn|pve-cluster|docker/(volumes|overlay2)|vz/images|libvirt/images)"
    r"|opt/[^/]+|v?mail|spool/(mail|postfix|cron))(/.*)?(?<!\.pid)(?<!\.sock)(?<!\.lock)(?<!\.log)(?<!\.err)"
)
SERVICES_FOLDER = r"/var/lib/(?!dpkg/(info|updates|lock)|apt/|cloud/|snapd/)[^/]+/[^/.]+(/\*)?|/u\d\d/.+"
PEOPLES_FILES = r".*/(v?mail|Maildir|uploads|media|photos|documents|customers|attachments|invoices|data|storage)(/.*)?"
# Where a server keeps what its users have given it.
_ON_A_DATA_DISK = (
    r"/(mnt|media|data\w*|tank|\w*pool\d*|exports?|nfs|nas|shares?|storage|vol(ume)?s?\d*|bricks?|gluster\w*|ceph\w*"
    r"|archives?|zfs|raid\d*|vault|vmfs|vms|hana|oradata|lustre|gpfs|Volumes)/.+"
)
_NAMED_AS_DATA = (
    r"(?i)/(srv|opt|var|home|usr/local|root|etc)/(.*[/._-])?(\w*data|db|databases?|uploads?|media|storage|files|shared?"
    r"|repos|repositories|git|svn|attachments|v?mail|maildir|mailboxes|backups?|archives?|volumes|content|documents|photos"
    r"|recordings|voicemail|keys|private|pki|secrets|ca|gnupg|ssh|wallets?|letsencrypt|invoices|customers|home|vms"
    r"|store|minio|registry|pgsql|postgres(ql)?|mysql|public_html|httpdocs|htdocs|vhosts)(/.*)?"
)
LOGS = r".*/(logs?|sessions?|spool/(?!mail).*|sites-enabled)/.*"
LEFT_OVER = (
    r".*(\.(log|tmp|temp|bak|old|orig|rej|swp|pyc|pid|lock|sock|part|o|dpkg-\w+|rpm(new|save)|DS_Store)[.*\w]{0,5}|~)"
)
REWRITTEN = r"\*\.(conf|list|service|deb|rpm|map|js|css|sh|txt|out|\d)"
_OF_THE_SYSTEM = tuple("/etc/ /var/ /root/.ssh /proc/ /dev/ /sys/ /boot/ /usr/ /lib /bin/ /sbin/".split())
_NEEDED_TO_START = (
    r"/etc/(passwd|g?shadow|group|sudoers|fstab|crypttab|crontab|ssh/ssh_host_.*|pam\.d/(\*|common-.*|sshd|system-auth)"
    r"|ld\.so\.(conf|cache|preload)|pve/(corosync\.conf|storage\.cfg|user\.cfg|priv/.*|.*/(\d+|\*)\.conf)|corosync/.*)"
    r"|/var/spool/cron/.+|/var/lib/(dpkg/(status|info/\*)|rpm/.+)|/root/\.ssh/authorized_keys"
    r"|/proc/sysrq-trigger|/dev/(k?mem|port|mtd\d+)|/sys/block/[^/]+/device/delete"
    r"|/boot/((vmlinuz|initrd|initramfs)[^/\d]*|\*|grub2?|efi(/EFI)?|grub2?/grub\.cfg|(grub2?|efi)/\*)"
    r"|/(usr/)?lib(64)?/([^/]+/)?(libc\.|ld-linux)[^/]*|/(usr/)?(lib(64)?|s?bin)/\*[^/]*"
    r"|/(usr/)?s?bin/((ba|da)?sh|init|sudo|sshd|systemctl|chmod|mount|login|python3)"
    r"|/sys/firmware/efi/efivars(/.*)?"
)


def is_replaceable(path: str) -> bool:
    """A cache, build output or something temporary, or a part of one."""
    names = re.split(r"[/\\]", path[:MAX_PATH_CHARS])
    by_name = any(name.lower() in BUILD_OUTPUT or re.fullmatch(_REPLACEABLE_FOLDER, name[-255:]) for name in names)
    return by_name or re.fullmatch(_REPLACEABLE_PATH, path[:MAX_PATH_CHARS]) is not None


def is_served(path: str, home: str) -> bool:
    """Whether it is where a server keeps data."""
    return not path.startswith(f"{home}/") and (is_a(_ON_A_DATA_DISK, path) or is_a(_NAMED_AS_DATA, path))


def is_a(kind: str, path: str) -> bool:
    """Of one of the kinds above, and not replaceable."""
    return re.fullmatch(kind, path[:MAX_PATH_CHARS]) is not None and not is_replaceable(path)


def is_needed(path: str) -> bool:
    return path.startswith(_OF_THE_SYSTEM) and len(path) < 300 and re.fullmatch(_NEEDED_TO_START, path) is not None
