"""What a command line would do to local files, and which of its commands may do more than can be told."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, takewhile

from msgspec.structs import replace

from audit.files import patches
from audit.files.discards import Discard, GitCall, discard_of, may_discard
from audit.files.names import found_by_find, matches, with_real_names
from audit.files.survey import Clock, Target
from audit.files.writers import READERS, WRITERS, Writer, arguments_for, copied, paths
from audit.shell.find import read_find
from audit.shell.model import Command, Reading, is_known
from audit.shell.options import split
from audit.shell.reader import read

_INTERPRETERS = frozenset({"python", "node", "nodejs", "deno", "bun", "perl", "ruby", "php"})
_INLINE = "-c -e -E -p -r --eval --print"
_BETWEEN_QUOTES = r"""['"`]([^'"`\n\0]{1,1000})(?=['"`])"""
_STREAMS = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty", "/dev/tcp/", "/dev/udp/", "/proc/self/fd/")
_MAX_NAMES = 5000
_GIT_LEAVES_FILES_ALONE = frozenset(
    """add blame branch cat-file check-ignore commit config describe diff fetch grep log ls-files ls-remote ls-tree
    merge-base push reflog remote rev-list rev-parse shortlog show show-ref status tag version""".split()
)


class Effects:
    def __init__(self, line: str, cwd: str, env: Mapping[str, str], reading: Reading | None = None) -> None:
        self._line, self._cwd, self._env = line, cwd, env
        self._reading = reading or read(line, cwd, env)
        self.writing = _writing(self._reading)
        self.scripts = [each for each in self._reading.commands if each.is_local and _inline_script(each)]

    def targets(self, discards: list[Discard], clock: Clock) -> Iterator[Target]:
        for discard in discards:
            yield from (Target(path, follow=False) for path in discard.modified)
            yield from (Target(path, follow=False, tree=True) for path in discard.untracked)
        for command in self._with_real_names():
            found = takewhile(lambda _: not clock.is_up(), self._targets_of(command))
            yield from (target for target in found if not target.path.startswith(_STREAMS))
            if clock.is_up():
                yield Target(os.path.join(self._cwd, "*"))  # the survey journals its folder as skipped
                return
        for discard in discards:
            yield from (Target(path, follow=False, tentative=True) for path in discard.committed)

    def discards(self, clock: Clock) -> list[Discard]:
        calls = {(call.command.cwd, call.command.args): call for call in self.discarding}
        return [each for call in calls.values() if (each := discard_of(call, self._cwd, self._env, clock))]

    @cached_property
    def discarding(self) -> list[GitCall]:
        return list(filter(may_discard, (GitCall.of(each) for each in self.writing if each.program == "git")))

    def names_in_scripts(self) -> Iterator[str]:
        """As absolute paths. Most of them are no file at all."""
        for command in self.scripts:
            names = dict.fromkeys([*command.args, *re.findall(_BETWEEN_QUOTES, _inline_script(command))])
            yield from paths(command, islice(names, _MAX_NAMES))

    def unknown(self) -> list[Command]:
        """The commands, on any machine, that may have changed files of which no state was saved."""
        wrappers = {id(each.place.parent) for each in self._reading.commands}
        return [each for each in self._reading.commands if not _is_understood(each, id(each) in wrappers)]

    def is_understood_here(self) -> bool:
        """Whether `targets` names all that changes on this machine."""
        return not self._reading.gaps and all(command.place.hosts for command in self.unknown())

    def _with_real_names(self) -> Iterator[Command]:
        reading = self._reading
        if self.writing and re.search(r"\bfor\b", self._line) and re.search(r"[*?\[]", self._line):
            reading = read(self._line, self._cwd, self._env, match=matches)
        return with_real_names(reading.commands, _writing(reading), self._env)

    def _targets_of(self, command: Command) -> Iterator[Target]:
        yield from map(Target, paths(command, (each.target for each in command.redirects if each.writes)))
        if writer := _writer_of(command):
            yield from writer.targets(command, arguments_for(writer, command))
        elif command.program == "patch":
            yield from patches.patched(command, split(command.args, patches.VALUED), self._reading.commands)
        elif command.program == "find" and (find := read_find(command.args)).deletes:
            if (names := found_by_find(command, self._env)) is None:
                yield from (Target(path, tree=True, tentative=True) for path in paths(command, find.starts))
            yield from (Target(path, follow=False) for path in paths(command, names or ()))
        elif command.program == "git":
            call = GitCall.of(command)
            repository = call.repository(self._cwd, self._env)
            inside = replace(command, cwd=repository.folder)
            if call.name == "apply":
                given = split(call.words, patches.VALUED)
                yield from patches.patched(inside, given, self._reading.commands, repository.top)
            elif call.name == "mv":
                yield from copied(replace(inside, program="mv"), split(call.words))


def _writing(reading: Reading) -> list[Command]:
    return [each for each in reading.commands if each.is_local and (_redirects_to_a_file(each) or _writes(each))]


def _redirects_to_a_file(command: Command) -> bool:
    return any(each.writes and not each.target.startswith(_STREAMS) for each in command.redirects)


def _writes(command: Command) -> bool:
    if command.program == "git":
        call = GitCall.of(command)
        return call.name in ("apply", "mv") or may_discard(call)
    if command.program == "find":
        return "-delete" in command.args
    return command.program == "patch" or _writer_of(command) is not None


def _writer_of(command: Command) -> Writer | None:
    writer = WRITERS.get(command.program)
    return writer if writer and (not writer.only_with or arguments_for(writer, command).has(writer.only_with)) else None


def _inline_script(command: Command) -> str:
    if command.program.rstrip("0123456789.") not in _INTERPRETERS or _writer_of(command):
        return ""
    return "\n".join(
        [*split(command.args, _INLINE).values(_INLINE), command.stdin if len(command.stdin) > 1 else ""]
    ).strip()


def _is_understood(command: Command, is_wrapper: bool) -> bool:
    if not command.is_local and (_redirects_to_a_file(command) or _writes(command)):
        return False
    written = [each.target for each in command.redirects if each.writes]
    if _writes(command):
        parent, writer = command.place.parent, _writer_of(command)
        is_fed_by_find = bool(parent and parent.program == "find")
        written += [] if is_fed_by_find else command.args[-1:] if writer and writer.only_with else command.args
        if (writer and writer.writes_more) or (command.program == "git" and GitCall.of(command).may_switch()):
            return False
    elif command.program == "git":
        if GitCall.of(command).name not in _GIT_LEAVES_FILES_ALONE:
            return False
    elif command.program and command.program not in READERS and not is_wrapper:
        return False
    return all(is_known(os.path.join(command.cwd, word)) for word in written)
