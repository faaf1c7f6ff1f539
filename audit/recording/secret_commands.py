"""What a command line marks as secret: the output of what it reads, and the text of what it writes."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from audit.model.command import Command, Glob, Reading, is_known
from audit.recording import secret_programs as programs
from audit.recording.screens import Screen, screen_for
from audit.redact.file_names import has_secret_name
from audit.redact.names import Names, Secrecy
from audit.shell.effects import Effect, effects_of
from audit.shell.read_only import inline_script, words_read

_WORD = r"""[^\s'"`;|&<>()=]{1,300}"""
_MAX_PATH_CHARS, _MAX_FILES_BELOW = 4096, 100_000
_NAMED_FILE = r"""\b(?:path|dest|file)=['"]?([^\s'"]{1,300})"""
_SEARCHES = frozenset({"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "git"})
_GIT_PRINTING = frozenset({"show", "diff", "log", "blame", "grep", "cat-file"})
_PASSING = ("tee", "dd")  # they write a file, and may print what they read as well
_CAPTURING_LAYERS = frozenset({"$(…)", "`…`"})
_PRINTING_CODE = r"(?:\b(?:print|log|echo|puts|say|write|var_dump)| -pe?\b)[^\n;]{0,300}"
_VARIABLE_IN_CODE = r"(?:environ|[gG]etenv|\benv|\b_?ENV(?:IRON)?)\W{1,4}(?:(?:get|fetch)\W{1,4})?(\w+)"
# By what a row of the command must hold: the statement that prints, and a variable in that.
_PRINTED_VARIABLES = {
    "$": (r"(?i)\b(?:echo|printf|write-output|write-host)\b[^;|&\n]{0,500}", r"\$(?:\{|env:)?(\w++)(?!:?\+)"),
    "printenv": (r"\bprintenv\b[^;|&\n]{0,500}", r"(\w+)"),
    "grep": (r"\b(?:env|printenv|set) ?\| ?grep[^;|&\n]{0,500}", r"(\w+)"),
    **dict.fromkeys(("env", "ENV"), (_PRINTING_CODE, _VARIABLE_IN_CODE)),
}
_SUBSTITUTION = r"(?:^|[\s;/}\d$])s([/|#@,:!~%])((?:\\.|(?!\1).){0,500})\1((?:\\.|(?!\1).){0,500})\1"
# Of variables, searches, and random values from a device or from code.
_OTHER_TRACES = ("$", "env", "ENV", "grep", "rg ", "random", "Random", "token_", "_key")
_OF_A_PATTERN = r"\\[()\d]|\.[*+]|^\^|\$$"


def may_mark(line: str) -> bool:
    """False spares reading the line, where no link on this machine's disk can matter."""
    if any(map(line.__contains__, _OTHER_TRACES)):
        return True
    words = set(re.findall(_WORD, line))
    return any(word.rpartition("/")[2] in programs.TRACES or has_secret_name(word) for word in words)


class Exposure:
    def __init__(self, line: str, reading: Reading, names: Names, *, on_disk: bool) -> None:
        """With `on_disk`, links on this machine are followed."""
        self._on_disk, self._wrappers = on_disk, reading.wrapper_ids()
        self._printing: list[Screen] = []
        self._is_captured = self._has_other_output = self._has_search = False
        self.written: list[tuple[str, Screen]] = []  # texts that stand in the line
        self.holders: set[str] = set()  # the real paths of the local files that are secret afterwards
        self.sources: set[str] = set()  # the local secret files that are read
        self.copies: set[tuple[tuple[str, ...], str]] = set()  # each with its machine
        self._folders: set[str] = set()  # the local copies of secret folders
        self._writes_a_secret_file = False
        for command in reading.commands:
            self._note_output(command)
            self._note_instructions(command)
            for effect in effects_of(command):
                self._note_change(command, effect)
        if self._writes_a_secret_file:
            self.written.append((line.replace("=", " "), Screen("few")))
        if _prints_a_secret_variable(line, names):
            self._printing.append(Screen("some"))
        if self._printing or self._is_captured:
            self._note_redirected(reading.commands)

    @property
    def output(self) -> Screen | None:
        if not self._printing:
            return Screen("prefixed") if self._has_search else None
        telling = [screen for screen in self._printing if screen.share != "few"]
        if not telling:
            return Screen("few")
        is_alone = not self._has_other_output and all(screen.share == "all" for screen in telling)
        return Screen("all" if is_alone else "some", all(screen.keeps_names for screen in telling))

    def _note_output(self, command: Command) -> None:
        if not command.program:
            self._note_bare_input(command)
        if id(command) in self._wrappers or not command.program or command.program in programs.SILENT:
            return
        self._has_search |= command.program in _SEARCHES
        if programs.stores_secret(command):
            self.written += [(command.stdin, Screen("all")), (" ".join(command.args).replace("=", " "), Screen("some"))]
        elif screen := programs.printed_secret(command) or self._screen_of_reads(command):
            is_kept = command.program in programs.LOADERS or not _CAPTURING_LAYERS.isdisjoint(command.place.way)
            self._is_captured |= is_kept
            if not is_kept:
                self._printing.append(screen)
        elif command.program in ("echo", "printf", "env", "printenv") and self._is_captured:
            self._printing.append(Screen("some", keeps_names="env" in command.program))
        elif not (command.program in programs.PRINTERS and command.stdin):  # which is no mere filter
            self._has_other_output = True

    def _note_instructions(self, command: Command) -> None:
        """A word that holds settings for a secret file, as Ansible's `path=.env line=…` does."""
        for word in command.args:
            if "=" in word and any(map(has_secret_name, re.findall(_NAMED_FILE, word))):
                self.written.append((word.replace("=", " "), Screen("few")))

    def _note_bare_input(self, command: Command) -> None:
        """As in `$(< file)` and `done < file`."""
        if secret := self._secret_sources(command, command.input_files):
            self._is_captured = True
            if _CAPTURING_LAYERS.isdisjoint(command.place.way):
                self._printing.append(screen_for(secret)._replace(share="some"))

    def _secret_sources(self, command: Command, words: Iterable[str]) -> list[str]:
        names = {word: name for word in words if (name := self._secret_name(command, word))}
        if names:
            self.sources.update(path for path in map(command.path, names) if self._is_on_disk(command, path))
        return list(names.values())

    def _screen_of_reads(self, command: Command) -> Screen | None:
        if script := inline_script(command):
            return self._screen_of_script(command, script)
        if programs.unpacks_to_output(command):
            secret = self._secret_sources(command, [word.rpartition(":")[2] for word in command.args])
            return screen_for(secret) if secret else None
        is_printer = command.program in programs.PRINTERS or command.program in programs.LOADERS
        is_printer |= command.program == "git" and not _GIT_PRINTING.isdisjoint(command.args)
        if command.program in programs.DISCREET or (command.program == "git" and not is_printer):
            return None
        if any(not each.redirect for each in effects_of(command)) and command.program not in _PASSING:
            return None
        words = [word.rpartition(":")[2].removeprefix("if=") for word in words_read(command) if word[:1] != "-"]
        if not is_printer or command.program == "git":
            words = list(filter(_is_path, words))
        secret = self._secret_sources(command, words) if words else []
        for wrapper in _redirected_wrappers(command):
            secret += self._secret_sources(wrapper, wrapper.input_files)
        if not secret:
            return None
        screen = screen_for(secret)
        has_others = any(_is_path(word) and not self._secret_name(command, word) for word in words)
        return screen._replace(share="some") if screen.share == "all" and (has_others or not is_printer) else screen

    def _screen_of_script(self, command: Command, script: str) -> Screen | None:
        quoted = re.findall(r"""['"]([^\s'"]{0,200}[./][^\s'"]{1,200})(?=['"])""", script)
        secret = [path for path in quoted if self._secret_name(command, path, follow=False)]
        if secret:
            self.written.append((script, Screen("few")))
        if secret and screen_for(secret).share == "all":
            return screen_for(secret)._replace(share="some")
        return Screen("some") if programs.generates_secret(script) else None

    def _note_change(self, command: Command, effect: Effect) -> None:
        if copy := effect.copy:
            for source, landing in copy.landings():
                if self._secret_name(command, source):
                    self._note_copy(command, copy.machine, [copy.destination, landing])
                    if not copy.machine:
                        self._note_folder(command, source, landing, copy.destination)
        if effect.kind not in ("write", "edit", "copy"):
            return
        if not (name := self._secret_name(command, effect.word) or self._name_behind_links(command, effect.word)):
            return
        self._note_copy(command, (), [] if effect.copy else [effect.word])
        texts = _substitutions(command) if effect.kind == "edit" else [effect.content]
        if effect.copy:  # from /dev/stdin
            texts = [command.stdin]
        self.written += [(text, screen_for([name])) for text in texts]
        self._writes_a_secret_file |= not effect.copy

    def _note_folder(self, command: Command, *words: str) -> None:
        """All that a secret folder holds is secret in its copy."""
        paths = list(map(command.path, words))
        if all(self._is_on_disk(command, path) for path in paths) and (folder := _copied_folder(*paths)):
            self._folders.add(f"{folder}/")
            self.holders.update(islice(_files_below(os.path.realpath(folder)), _MAX_FILES_BELOW))

    def _note_redirected(self, commands: Iterable[Command]) -> None:
        """A file that takes the secret output is a copy."""
        for command in commands:
            passes_on = command.program in programs.PRINTERS or id(command) in self._wrappers
            if passes_on or command.program in ("echo", "printf") or programs.printed_secret(command):
                written = (effect for effect in effects_of(command) if effect.kind == "write")
                self._note_copy(command, (), [effect.word for effect in written if not is_known(effect.content)])

    def _note_copy(self, command: Command, hop: tuple[str, ...], words: list[str]) -> None:
        for path in map(command.path, words):
            self.copies.add((command.place.machine + hop, path))
            if self._is_on_disk(command, path) and not hop:
                self.holders.add(os.path.realpath(path))

    def _secret_name(self, command: Command, word: str, *, follow: bool = True) -> str | None:
        """The name by which the file is a secret one."""
        if not word or len(word) > _MAX_PATH_CHARS or "\n" in word:
            return None
        path = command.path(word)
        if has_secret_name(word if not isinstance(word, Glob) else word.rstrip("*")):
            return word.rstrip("*")
        if has_secret_name(path) or (command.place.machine, path) in self.copies:
            return path
        if self._folders and command.is_local and path.startswith(tuple(self._folders)):
            return path
        is_there = follow and self._is_on_disk(command, path) and os.access(path, os.F_OK)
        return self._name_behind_links(command, word) if is_there else None

    def _name_behind_links(self, command: Command, word: str) -> str | None:
        path = command.path(word)
        if len(path) > _MAX_PATH_CHARS or not self._is_on_disk(command, path):
            return None
        real = os.path.realpath(path)
        return real if has_secret_name(real) else None

    def _is_on_disk(self, command: Command, path: str) -> bool:
        return self._on_disk and command.is_local and path.isprintable()


def exposure_of(line: str, reading: Reading, names: Names, *, on_disk: bool) -> Exposure:
    """Saving and recording both ask, so it is kept with the line's reading."""
    known: dict[bool, Exposure] = vars(reading).setdefault("exposures", {})
    if on_disk not in known:
        known[on_disk] = Exposure(line, reading, names, on_disk=on_disk)
    return known[on_disk]


def _copied_folder(source: str, landing: str, destination: str) -> str | None:
    """It lies inside a destination that was there already. Otherwise the destination itself is the copy."""
    if os.path.lexists(landing):
        return landing if os.path.isdir(landing) else None
    with suppress(OSError):
        was_moved = not os.path.lexists(source)
        expected = set() if was_moved else set(os.listdir(source))
        return destination if expected.issubset(os.listdir(destination)) else None
    return None


def _files_below(folder: str) -> Iterator[str]:
    return (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)


def _redirected_wrappers(command: Command) -> Iterator[Command]:
    while wrapper := command.place.parent:
        if wrapper.redirects:
            yield wrapper
        command = wrapper


def _is_path(word: str) -> bool:
    return "." in word or "/" in word


def _prints_a_secret_variable(line: str, names: Names) -> bool:
    printed = (
        name
        for sign, (printing, variable) in _PRINTED_VARIABLES.items()
        if sign in line
        for row in line.split("\n")
        if sign in row
        for statement in re.findall(printing, row)
        for name in re.findall(variable, statement)
    )
    return any(name != "PWD" and _is_secret_name(name, names) for name in printed)


def _is_secret_name(name: str, names: Names) -> bool:
    return names.secrecy(name) >= Secrecy.LIKELY or name.upper().endswith("_KEY")


def _substitutions(command: Command) -> Iterator[str]:
    """Both sides of each `s/old/new/`, without what only the pattern needs."""
    for word in command.args:
        for _, old, new in re.findall(_SUBSTITUTION, word):
            yield from (re.sub(_OF_A_PATTERN, "", side) for side in (old, new))


def substitutions_in(reading: Reading) -> Iterator[tuple[str, str]]:
    """Of the edits in place, in any file."""
    for command in reading.commands:
        if command.program in ("sed", "gsed", "perl"):
            sides = _substitutions(command)
            yield from zip(sides, sides, strict=False)
