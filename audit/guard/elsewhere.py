"""Data on other machines, of which no copy is at hand."""

import re
from collections.abc import Iterator

from audit.guard import removal
from audit.guard.rule import Rule, call
from audit.model.command import SOME_FOLDER, Command, Glob, is_known
from audit.shell.effects import Effect, effects_of
from audit.shell.git import GIT_FORCE, GitCall
from audit.shell.options import arguments_of

BUILD_OUTPUT = (
    r"_?build|builds|dist|out|target|obj|_site|htmlcov|coverage|\.(next|nuxt|output|svelte-kit|turbo)|storybook-static"
)
_REPLACEABLE_FOLDER = (
    rf"{removal.DISPOSABLE}|{BUILD_OUTPUT}|vendor|bower_components|site-packages|\.terraform|.*\.egg-info|\.?tmp.*"
    r"|.*[._-](build|dist)|build[._-].*|_work"
)
_REPLACEABLE_PATH = (
    r"/(run|var/run|var/lock|dev/shm|var/crash|var/lib/apt/lists|var/lib/systemd/coredump|usr/(local/)?src/[^/]+"
    r"|usr/share/(doc|man))(/.*)?|.*/releases/[^/*]+|.*/storage/framework/.+"
)
_VITAL_FILE = (
    r"/etc/(passwd|g?shadow|group|sudoers|fstab|crypttab|crontab|network/interfaces|ssh/(sshd_config|ssh_host_.*)"
    r"|netplan/.*|corosync/.*|pve/.*(\.cfg|\.conf|\.key)|ceph/.*keyring|(ssl|pki/tls)/private/.*"
    r"|letsencrypt/(archive|live)/.*)|/boot/.*|/(usr/)?lib(64)?/(.*/)?(libc|ld-linux)[.-].*|/(usr/)?s?bin/[^/]+"
    r"|/var/spool/cron/.*|/var/lib/(dpkg/status|pve-cluster/.*)|.*/\.ssh/(authorized_keys|id_[^.]+)"
)
_DATA_FILE = (
    r"(?i).*(\.(qcow2?|vmdk|vhdx?|vdi|raw|img|vma|dump|dmp|sql|sqlite3?|db|rdb|aof|ibd|kdbx|tfstate)"
    r"(\.(gz|xz|zst|bz2|lzo))?|/vzdump-[^/]*(?<!\.log))"
    r"|/var/lib/(mysql|mariadb|postgresql|pgsql|mongodb|etcd)/.*(?<!\.pid)(?<!\.sock)(?<!\.lock)(?<!\.log)(?<!\.err)"
)
_MAX_PATH_CHARS = 4096
_MOUNTING = "-v --volume --mount --volumes-from"


def is_replaceable(path: str) -> bool:
    """A cache, build output or something temporary, or a part of one."""
    names = re.split(r"[/\\]", path[:_MAX_PATH_CHARS])
    by_name = any(re.fullmatch(_REPLACEABLE_FOLDER, name[-255:]) for name in names)
    return by_name or re.fullmatch(_REPLACEABLE_PATH, path[:_MAX_PATH_CHARS]) is not None


def is_irreplaceable(command: Command, path: str) -> bool:
    """A file without which another machine does not work, or that holds its data."""
    if not _outlasts_the_call(command) or is_replaceable(path):
        return False
    return re.fullmatch(_VITAL_FILE, path[:_MAX_PATH_CHARS]) is not None


def _is_data_file(path: str) -> bool:
    return re.fullmatch(_DATA_FILE, path[:_MAX_PATH_CHARS]) is not None and not is_replaceable(path)


def _outlasts_the_call(command: Command) -> bool:
    """Whether it acts on another machine, and not in a new container with nothing mounted."""
    if command.is_local:
        return False
    starter = command.place.parent
    while starter and starter.place.machine == command.place.machine:
        starter = starter.place.parent
    is_new = re.match(r"(docker|podman|nerdctl)( container)? run\b", command.place.machine[-1])
    return not (is_new and starter and not arguments_of(starter).has(_MOUNTING))


def _removed(command: Command, home: str) -> Iterator[str]:
    if not _outlasts_the_call(command):
        return
    judged = {*removal.system_folders(command, home), *removal.data_folders(command, home)}
    for effect in effects_of(command).changes:
        is_named = effect.word and is_known(effect.word[0]) and effect.word not in judged
        if is_named and effect.kind == "remove" and _matters(command, effect):
            yield effect.word


def _matters(command: Command, effect: Effect) -> bool:
    path = command.path(effect.word)
    if is_irreplaceable(command, path) or _is_data_file(path):
        return True
    name = path.rpartition("/")[2][-255:]
    is_whole = effect.is_tree or (isinstance(effect.word, Glob) and command.program != "find" and name == "*")
    is_found = path.endswith(SOME_FOLDER) and path != SOME_FOLDER  # by a filter of `find`, which may take anything
    return is_whole and not (is_found or is_replaceable(path) or re.fullmatch(removal.FILE_NAME, name))


def _overwritten(command: Command, _home: str) -> Iterator[str]:
    for effect in effects_of(command).changes if _outlasts_the_call(command) else ():
        path = command.path(effect.word)
        is_emptied = bool(effect.copy and effect.copy.sources == ["/dev/null"])
        is_written = effect.kind == "write" and not effect.appends and not effect.redirect
        if ((is_emptied or is_written or effect.kind == "move") and is_irreplaceable(command, path)) or (
            (is_emptied or (is_written and _only_destroys(command))) and _is_data_file(path)
        ):
            yield effect.word


def _only_destroys(command: Command) -> bool:
    """Other writers make images and dumps far more often than they replace one."""
    return command.program == "shred" or (command.program == "truncate" and arguments_of(command).value("-s") == "0")


def _discarded(command: Command, _home: str) -> Iterator[str]:
    if not _outlasts_the_call(command):
        return
    git = GitCall.of(command)
    discards = {
        "reset": git.given.has("--hard"),
        "checkout": git.given.has(GIT_FORCE) or "--" in git.words or "." in git.given.operands,
        "stash": git.action in ("drop", "clear"),
        **dict.fromkeys(("restore", "switch", "clean", "worktree"), True),
    }
    folder = command.path(git.options.value("-C") or ".")
    if discards.get(git.name) and git.may_discard() and not is_replaceable(folder):
        yield git.name


OVERWRITE = Rule(
    "remote-overwrite",
    "replaces a vital file on another machine, where it is not saved",
    [call("tee|truncate|shred|dd|cp|mv")],
    _overwritten,
)
RULES = (
    Rule("remote-remove", "removes data on another machine, where it is not saved", [call(removal.REMOVERS)], _removed),
    OVERWRITE,
    Rule("remote-git-discard", "discards uncommitted work on another machine", [call("git")], _discarded),
)
