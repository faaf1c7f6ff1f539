"""What each program writes."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from audit.files.names import matches
from audit.files.scope import has_secret_name
from audit.files.survey import Target
from audit.shell.manuals import VALUED, spelled_out
from audit.shell.model import Command, is_known
from audit.shell.options import Arguments, split

_IN_PLACE = "-i --in-place"
_RECURSIVE = "-r -R --recursive"


class Writer(NamedTuple):
    targets: Callable[[Command, Arguments], Iterable[Target]]
    only_with: str = ""  # it writes only with one of these options
    valued: str = ""  # its options that take a value, where the shell reader's manuals lack them
    writes_more: bool = False  # than `targets` can tell


def arguments_for(writer: Writer, command: Command) -> Arguments:
    return split(command.args, writer.valued or VALUED.get(command.program, ""))


def paths(command: Command, words: Iterable[str]) -> Iterator[str]:
    """`..` is left for the file system to resolve, since it may follow a symlink."""
    return (os.path.join(command.cwd, name) for word in words if word for name in matches(word, command.cwd))


def _operands(command: Command, given: Arguments) -> Iterator[Target]:
    return map(Target, paths(command, given.operands))


def _created(command: Command, given: Arguments) -> Iterator[Target]:
    return (Target(path) for path in paths(command, given.operands) if not os.path.exists(path))


def _removed(command: Command, given: Arguments) -> Iterator[Target]:
    existing = filter(os.path.lexists, paths(command, given.operands))
    return (Target(path, follow=False, tree=given.has(_RECURSIVE)) for path in existing)


def _given_a_mode(command: Command, given: Arguments) -> Iterator[Target]:
    existing = filter(os.path.exists, paths(command, given.operands))
    return (Target(path, tree=given.has("-R --recursive"), tentative=True) for path in existing)


def _value_of(options: str) -> Callable[[Command, Arguments], Iterator[Target]]:
    return lambda command, given: map(Target, paths(command, (each for each in given.values(options) if each != "-")))


def _dd(command: Command, given: Arguments) -> Iterator[Target]:
    return map(Target, paths(command, (word[3:] for word in given.operands if word.startswith("of="))))


def _in_place(command: Command, given: Arguments) -> Iterator[Target]:
    """A script among the operands names no file. Where the files are not known, the whole folder is watched."""
    suffix = "" if "awk" in command.program else given.value(_IN_PLACE)
    for path in filter(os.path.isfile, paths(command, given.operands)):
        yield Target(path, follow=given.has("--follow-symlinks"))
        if suffix:
            yield Target(path + suffix, follow=False)
    if given.operands and not is_known(given.operands[-1][:1]) and is_known(command.cwd):
        yield Target(command.cwd, tree=True, tentative=True)


def _compressed(suffix: str) -> Callable[[Command, Arguments], Iterator[Target]]:
    def targets(command: Command, given: Arguments) -> Iterator[Target]:
        if not given.has("-c -l -t --stdout --list --test"):
            for path in filter(os.path.isfile, paths(command, given.operands)):
                other = path.removesuffix(suffix) if path.endswith(suffix) else path + suffix
                yield from (Target(path, follow=False), Target(other, follow=False))

    return targets


def copied(command: Command, given: Arguments) -> Iterator[Target]:
    """Of `cp`, `mv`, `ln`, `install` and `rsync`. What a new folder holds is found after the call."""
    program, sources = command.program, list(given.operands)
    if program == "install" and given.has("-d --directory"):
        yield from _created(command, given)
        return
    folder = None if program == "rsync" else given.value("-t --target-directory")
    named = folder or (sources.pop() if sources[1:] else "." if program == "ln" else "")
    origins = list(paths(command, sources))
    is_remote = program == "rsync" and ":" in named.partition("/")[0]
    for destination in () if is_remote else list(paths(command, [named]))[-1:]:
        is_replaced = given.has("-T --no-target-directory") or (
            program == "ln" and given.has("-n --no-dereference") and os.path.islink(destination)
        )
        for origin in origins if os.path.isdir(destination) and not is_replaced else ():
            name = os.path.basename(origin if program == "rsync" else origin.rstrip("/"))
            yield from _arrivals(origin, os.path.join(destination, name), command, given)
        if is_replaced or not os.path.isdir(destination):
            yield from _arrivals("".join(origins[:1]), destination, command, given)
    if program == "cp":  # once the original is known to be secret, so is every equal content
        yield from (Target(path, tentative=True) for path in origins if has_secret_name(path) and os.path.isfile(path))
    if program == "mv":
        yield from (Target(path.rstrip("/"), follow=False, tree=True) for path in origins if os.path.lexists(path))


def _arrivals(origin: str, path: str, command: Command, given: Arguments) -> Iterator[Target]:
    """A folder that lands on a folder is merged with it."""
    path = path.rstrip("/") or "/"
    if os.path.isdir(origin) and os.path.isdir(path) and not os.path.islink(origin) and command.program != "ln":
        if any(option.startswith("--del") for option in given.options):
            yield Target(path, tree=True, tentative=True)
        for name in sorted(os.listdir(origin)) if os.access(origin, os.R_OK) else ():
            yield from _arrivals(os.path.join(origin, name), os.path.join(path, name), command, given)
        return
    yield Target(path, follow=False)
    if command.program == "cp" and os.path.islink(path):
        yield Target(path)
    if given.has("-b --backup -S --suffix"):
        yield Target(path + (given.value("-S --suffix") or "~"), follow=False)


WRITERS: dict[str, Writer] = spelled_out(
    {
        "tee|sponge|truncate": Writer(_operands),
        "dos2unix|unix2dos": Writer(_in_place),
        "touch": Writer(_created, valued="-d -r -t --date --reference"),
        "mkdir": Writer(_created, valued="-m --mode"),
        "rm|rmdir|unlink|shred": Writer(_removed),
        "cp|mv|ln|install": Writer(copied),
        "rsync": Writer(copied, writes_more=True),
        "sed|gsed": Writer(_in_place, _IN_PLACE, VALUED["sed"]),
        "perl|ruby": Writer(_in_place, "-i", "-e -E -I -r -i? -M? -m? -F?"),
        "awk|gawk": Writer(_in_place, "-i --include", "-i -f -v -F --include"),
        "chmod": Writer(_given_a_mode),
        "dd": Writer(_dd),
        "sort": Writer(_value_of("-o --output"), "-o --output", "-o -k -t -S -T --output"),
        "curl": Writer(_value_of("-o --output"), "-o --output -O --remote-name", writes_more=True),
        "wget": Writer(_value_of("-O --output-document"), writes_more=True),
        "gzip|gunzip": Writer(_compressed(".gz")),
        "bzip2|bunzip2": Writer(_compressed(".bz2")),
        "xz|unxz": Writer(_compressed(".xz")),
    }
)

# Programs that write nothing but their output, unless `WRITERS` says otherwise.
READERS = frozenset(
    """: . [ [[ alias awk base64 basename break cat cd cmp column comm continue curl cut date declare df diff dig
    dirname du echo egrep env eval exit export false fgrep file find fold free gawk getent grep gsed head hexdump host
    hostname id jq journalctl kill less local ls lsblk lsof md5sum more nl nproc od paste pgrep ping popd printenv
    printf ps pushd pwd read readlink realpath return rev rg sed seq set sha1sum sha256sum shift shopt sleep sort source
    ss stat strings tac tail test tr trap tree true type uname uniq unset uptime wait wc which whoami xargs xxd
    yes""".split()
)
