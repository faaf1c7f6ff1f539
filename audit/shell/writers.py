"""Which programs change files, in what way, and which of their words name those files."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from audit.model.command import Command, once_per_command
from audit.shell.options import Arguments, spelled_in_full, split
from audit.shell.valued_options import VALUED, spelled_out

Way = Literal["write", "edit", "remove", "copy", "compress", "patch", "touch", "mkdir", "chmod", "chown"]

STREAMS = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty", "/dev/tcp/", "/dev/udp/", "/proc/self/fd/")


class Writer(Struct, frozen=True):
    way: Way
    words: Callable[[Arguments], list[str]] = lambda given: given.operands
    only_with: str = ""  # it writes only with one of these options
    unless: str = ""  # and with none of these
    if_named: bool = False  # and only if its words name a file
    valued: str = ""  # its options that take a value, where the manuals lack them
    long: str = ""  # its long options that decide which files change; they may be abbreviated
    writes_more: bool = False  # than its words name


class Writing(Struct):
    """One call of a writer."""

    writer: Writer
    given: Arguments

    @property
    def words(self) -> list[str]:
        return self.writer.words(self.given)


def _value_of(options: str) -> Callable[[Arguments], list[str]]:
    return lambda given: [word for word in given.values(options) if word != "-"]


def _second(given: Arguments) -> list[str]:
    return [word for word in given.operands[1:2] if word != "-"]


def _after_of(given: Arguments) -> list[str]:
    return [word.removeprefix("of=") for word in given.operands if word.startswith("of=")]


def _converted(given: Arguments) -> list[str]:
    return given.operands[-1:] if given.operands[:1] == ["convert"] else []


def _benchmarked(given: Arguments) -> list[str]:
    writes = (given.value("--rw --readwrite") or "read") not in ("read", "randread")
    return given.values("--filename") if writes and not given.has("--readonly") else []


_COPY_OPTIONS = "--target-directory --no-target-directory --no-dereference --parents --backup --suffix --directory"
_TO_OUTPUT = "-o --output"
_PATCH_VALUED = (
    "-p -i -d -o -r -F -z -B -C --strip --input --directory --output --reject-file --suffix --exclude --include"
)

WRITERS: dict[str, Writer] = spelled_out(
    {
        "tee|sponge|truncate|shred|scrub|mkswap": Writer("write"),
        "dd|dcfldd|dc3dd": Writer("write", _after_of),
        "ddrescue": Writer("write", lambda given: given.operands[1:]),
        "qemu-img": Writer("write", _converted, valued="-f -O -o -t -T -B -m", writes_more=True),
        "uniq": Writer("write", _second, valued="-f -s -w --skip-fields --skip-chars --check-chars", if_named=True),
        "xxd": Writer("write", _second, valued="-c -g -l -n -o -s -cols -len -seek", if_named=True),
        "tree|base64": Writer("write", _value_of(_TO_OUTPUT), _TO_OUTPUT, valued=_TO_OUTPUT),
        "pv": Writer("write", _value_of(_TO_OUTPUT), _TO_OUTPUT),
        "fio": Writer("write", _benchmarked, valued="--filename --rw --readwrite", writes_more=True),
        "sort": Writer("write", _value_of(_TO_OUTPUT), _TO_OUTPUT, valued="-o -k -t -S -T --output"),
        "curl": Writer("write", _value_of(_TO_OUTPUT), f"{_TO_OUTPUT} -O --remote-name", writes_more=True),
        "wget": Writer("write", _value_of("-O --output-document"), writes_more=True),
        "sed|gsed": Writer(
            "edit", only_with="-i --in-place", valued=VALUED["sed"], long="--in-place --expression --file"
        ),
        "perl|ruby": Writer("edit", only_with="-i", valued="-e -E -I -r -i? -M? -m? -F?"),
        "awk|gawk": Writer("edit", only_with="-i --include", valued="-i -f -v -F --include"),
        "yq": Writer("edit", only_with="-i --inplace --in-place"),
        "dos2unix|unix2dos": Writer("edit"),
        "ed|ex|vi|vim|nvim|nano|emacs|sudoedit": Writer("edit", writes_more=True),
        "set-content|add-content|clear-content|out-file|move-item": Writer("edit", writes_more=True),
        "rm|rmdir|unlink|trash|trash-put|remove-item": Writer("remove", long="--recursive"),
        "cp|mv|ln|install": Writer("copy", long=_COPY_OPTIONS),
        "rsync|scp|copy-item": Writer("copy", writes_more=True),
        "gzip|gunzip|bzip2|bunzip2|xz|unxz|zstd|unzstd": Writer(
            "compress", unless="-c -l -t --stdout --list --test", long="--stdout --list --test --keep --recursive"
        ),
        "patch": Writer("patch", valued=_PATCH_VALUED),
        "touch": Writer("touch", valued="-d -r -t --date --reference"),
        "mkdir": Writer("mkdir", valued="-m --mode"),
        "chmod": Writer("chmod", long="--recursive --reference"),
        "chown|chgrp|chattr|setfacl": Writer("chown", writes_more=True),
    }
)


@once_per_command
def writing_of(command: Command) -> Writing | None:
    """Redirects aside."""
    if not (writer := WRITERS.get(command.program)):
        return None
    given = split(spelled_in_full(command.args, writer.long), writer.valued or VALUED.get(command.program, ""))
    if writer.if_named and not writer.words(given):
        return None
    is_writing = (not writer.only_with or given.has(writer.only_with)) and not given.has(writer.unless)
    return Writing(writer, given) if is_writing else None


def redirected_files(command: Command) -> list[str]:
    return [each.target for each in command.redirects if each.writes and not each.target.startswith(STREAMS)]
