"""The words in which programs, APIs and libraries speak of loss. Nouns stand in the singular."""

import re
from collections.abc import Iterable


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MACHINES = _words("vm vps guest instance server droplet linode machine domain vmss ecs ec2 jail appliance")
DISKS = _words(
    """disk drive volume vol lun lv vg pv vd vdi vdisk virtualdisk logicaldrive ld partition pool zpool zvol array raid
    aggregate filesystem fs dataset subvolume datastore storage sr share tape media vdo nvram firmware namenode osd
    brick vhd"""
)
SNAPSHOTS = _words("snapshot snap checkpoint savepoint")
DATA = _words(
    """data db database keyspace schema tablespace table collection measurement series timeseries hypertable shard
    catalog entity trashbin index indice bucket blobstore store warehouse ledger graph topic stream queue vhost mailbox
    maildir mail backup archive dump history repo repository registry depot vault keyring keystore keyvault keychain
    wallet pki ca kms hsm content upload attachment library everything eventdata wal binlog recording postgres
    postgresql pg mysql mariadb mongo mongodb redis elasticsearch opensearch kafka clickhouse cassandra rds"""
)
ESTATES = _words(
    """realm tenant org organization organisation project site website zone cluster stack app application namespace
    account team workspace subscription environment forest ou subtree customer wiki dnszone room channel space
    resourcegroup compartment datacenter nodepool nodegroup infrastructure infra hosting webspace"""
)
STORES = MACHINES | DISKS | SNAPSHOTS | DATA | ESTATES

# These go every day, and are a loss only where the verb or an option is emphatic.
EITHER = _words(
    """user group key service job file folder directory dir model resource node host release version cert certificate
    post page issue kv secret deployment client"""
)
# What belongs to a store and goes without taking it along, and what is made anew at will.
PARTS = _words(
    """member membership role rule tag label alias record policy lock acl permission password passwd token hook webhook
    config configuration setting env var variable port ip address access stat statistic counter metric entry item row
    object message msg cors lifecycle encryption tagging parameter param subnet firewall connection conn session context
    profile credential route listener alarm alert silence notification comment annotation note reaction plugin extension
    addon module theme package dependency dep kernel toolchain runtime driver link symlink task run schedule cron
    trigger lease ban jid peer remote upstream backend endpoint proxy mount export quota limit property attribute attr
    option flag feature protection binding grant assignment invite invitation transient thumbnail preview log artifact
    build image layer pod container process failed error warning doc document pit scroll template pipeline view function
    field column filter watch monitor check dashboard request review branch worktree draft revision orphan orphaned
    stale expired dangling unused incomplete multipart cdn url edge dns arp neighbor nic interface network net eip vip
    cdrom iso usb console screen window line replica follower consumer offset cursor slot sel event status state plan
    lint format style import duplicate blocklist blacklist allowlist whitelist decision metadata rrset floating
    constraint op operation identity binary"""
)
RECORDS = _words("record entry item row object message msg doc document event image package container artifact")
# What is thrown away as a matter of course, unless a word of `LASTING` stands beside it.
FLEETING = _words(
    """tmp temp temporary test testing scratch cache cached preview demo ci pr sandbox ephemeral throwaway dummy smoke
    e2e probe help fastly varnish varnishadm opcache"""
)
LASTING = _words("prod production live prd")

# Verbs of loss, and the nouns with which they are one.
FINAL = _words(
    """destroy wipe nuke obliterate erase purge drop expunge truncate shred zap decommission teardown terminate
    deprovision unprovision cleanse annihilate destruct flushall flushdb factoryreset eradicate deltree systemerase"""
)
DELETING = _words("delete del remove rm rmr rremove forget absent discard uninstall unpublish")
VERBS: dict[str, frozenset[str]] = {
    **dict.fromkeys(FINAL | DELETING, STORES),
    **dict.fromkeys(("reset", "reinit", "reinitialize", "recreate", "fresh"), DISKS | DATA | ESTATES),
    **dict.fromkeys(("clear", "clean", "prune", "expire"), DISKS | SNAPSHOTS | DATA),
    "empty": DISKS | DATA | {"folder"},
    **dict.fromkeys(("rollback", "revert"), MACHINES | DISKS | SNAPSHOTS),
    **dict.fromkeys(("rebuild", "reinstall", "reimage"), MACHINES),
    **dict.fromkeys(("format", "reformat", "initialize", "shrink", "sanitize"), DISKS),
    "restore": MACHINES | SNAPSHOTS,
    "flush": _words("db database data bucket all everything"),
    "leave": _words("cluster"),
    **dict.fromkeys(("init", "initdb", "load", "recover"), frozenset()),
}
ERASING = _words("wipe erase destroy nuke zap obliterate drop truncate")  # enough, as an option
IMAGING = _words("install copy flash write burn restore clone format")  # with a disk as the last operand
OPTION_VERBS = _words("delete del remove purge reset clear format reinit uninstall")
# These lose what was there only where an option says so.
REPLACING = _words("restore init initdb initialize reinit load recover reset")
OVERWRITING = _words("force overwrite replace clean drop hard factory")

SWEEPING = _words("all everything recursive recurse cascade purge permanent permanently hard wipe subtree prefix")
CONFIRMING = _words("force yes y confirm noconfirm noinput really approve do assumeyes")
SWITCHES = CONFIRMING | _words("verbose quiet debug batch no non json insecure local skip allow all sudo")
# Before a verb of loss, these make it a name or a topic; in an option, they turn it round.
HARMLESS = _words(
    """search list ls get show describe explain grep find query docs man logs tail wait info inspect status view print
    create add new make generate set edit modify update enable disable cancel undo validate verify check lint simulate
    plan diff count report schedule install completion no not skip keep without prevent protect deny allow on after safe
    ok open cache sync"""
)

NOUNS = STORES | PARTS | EITHER | {"all"}
_GLUED_VERBS = ("delete", "destroy", "remove", "drop", "purge", "wipe", "erase", "reset", "clear", "del", "rm")
_SIGNS = (*VERBS, "really", "loss", "overwrite")


def may_say_loss(text: str) -> bool:
    """Far quicker than taking it apart."""
    return any(map(text.lower().__contains__, _SIGNS))


def parts_of(text: str) -> list[str]:
    """`deleteVolumes`, `delete-volumes` and `deletevolumes` all give `delete` and `volume`."""
    return [part for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text) for part in _unglued(word.lower())]


def _unglued(word: str) -> Iterable[str]:
    if word not in VERBS and (word.startswith(_GLUED_VERBS) or word.endswith(_GLUED_VERBS)):
        for verb in _GLUED_VERBS:
            if (noun := _singular(word.removeprefix(verb).removesuffix(verb))) in NOUNS and verb in word:
                return verb, noun
    return (_singular(word),)


def _singular(word: str) -> str:
    if not word.endswith("s") or word in NOUNS or word in HARMLESS:
        return word
    forms = (word[:-1], word[:-2], f"{word[:-3]}y")
    return next((form for form in forms if form in NOUNS or form in FLEETING), word)


def is_fleeting(parts: Iterable[str]) -> bool:
    named = set(parts)
    return not FLEETING.isdisjoint(named) and LASTING.isdisjoint(named)
