"""The one reader: from a command line to the commands that would run, through every layer."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import dropwhile

from msgspec.structs import replace

from audit.model.command import (
    MAX_CHARS,
    REMOTE_HOME,
    SOME_FOLDER,
    UNKNOWN,
    Command,
    Dialect,
    Gap,
    LimitReached,
    Reading,
    Redirect,
    Whereabouts,
    absolute,
    emptied,
    is_known,
    program_name,
    readable,
)
from audit.model.patterns import LazyPattern
from audit.shell.builtins import BUILTINS
from audit.shell.copies import COPYING
from audit.shell.courses import Course
from audit.shell.inference import inferred_from
from audit.shell.options import arguments_of, split, without_leading
from audit.shell.outputs import output_of
from audit.shell.parser import parse
from audit.shell.read_only import words_read
from audit.shell.scanner import TOO_DEEP
from audit.shell.sql import ANY_CLIENT
from audit.shell.state import Shell, inside
from audit.shell.syntax import Node
from audit.shell.unwrapping import STARTING, Start, started_by
from audit.shell.walker import Matcher, Walker
from audit.shell.written_files import found_in_path, is_for_a_shell, read_script

Narrow = Callable[[list[Node]], list[Node]]

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_INPUT_OPTIONS = {"psql": "-f --file", "sqlcmd": "-i", "at": "-f", "batch": "-f", "kubectl": "-f --filename"}
_TOO_LONG = f"is longer than {MAX_CHARS // 1_000_000} MB"
_ASSISTANTS = ("claude", "claude-code", "codex", "gemini", "gemini-cli", "copilot")
_FILTERS = frozenset({"base64", "iconv"})
_PICKING_LINES = frozenset({"head", "tail", "grep", "egrep", "fgrep", "sed"})
_OPTION_OR_COUNT = LazyPattern(r"[-+]|\d+$")
_STEPS_FOR_COURSES = 25_000  # of all but the first together
_STDIN = ("/dev/stdin", "/dev/fd/0", "-")


def read(
    line: str,
    cwd: str,
    env: Mapping[str, str],
    *,
    dialect: Dialect = "posix",
    match: Matcher | None = None,
    infers: bool = False,
    narrow: Narrow = list,
) -> Reading:
    """Runs nothing, and opens no file but the local scripts that the line would run.

    Globs stay patterns. With `match`, a `for` goes over the names that its globs match.
    With `infers`, it also follows code, tasks, SQL files and unknown runners, and sees whether a `cd` fails.
    `narrow` chooses the parts of each script that are read.
    """

    def read_in(course: Course) -> _Reader:
        reader = _Reader(match, course, infers, narrow)
        unseen = UNKNOWN if dialect == "powershell" else ""
        reader.read_line(line, dialect, Shell.starting(Whereabouts(), absolute(cwd, "/"), env, unseen))
        return reader

    first = read_in(course := Course(0, sees_the_disk=infers))
    reading, affordable = first.reading, _STEPS_FOR_COURSES // (1 + first.spent)
    for number in range(1, min(course.count, 1 + affordable)):
        _add_news(reading, read_in(Course(number, sees_the_disk=infers)).reading)
    reading.reached = reading.commands
    reading.commands = [each for each in reading.reached if not each.place.is_inferred]
    reading.gaps = [gap for gap in reading.gaps if gap.cause == "limit" or not gap.place.is_inferred]
    return reading


def _add_news(reading: Reading, other: Reading) -> None:
    known = set(reading.commands)
    reading.commands += [command for command in other.commands if command not in known]
    reading.scripts += [(path, command) for path, command in other.scripts if command not in known]
    reading.gaps += [gap for gap in other.gaps if gap.cause == "limit"]
    reading.has_open_loops |= other.has_open_loops


def read_statement(statement: str, cwd: str) -> Reading:
    """SQL that a tool sends, as the command that would send it."""
    if len(statement) > MAX_CHARS:
        return Reading(gaps=[Gap("limit", _TOO_LONG, statement, Whereabouts())])
    return Reading(reached=[Command(ANY_CLIENT, (ANY_CLIENT, statement), cwd, Whereabouts(is_inferred=True))])


def _parsed(text: str, dialect: Dialect) -> list[Node]:
    if dialect == "posix":
        return parse(text)
    return _other_parsers()[dialect](text)


_whole_line = lru_cache(maxsize=1)(_parsed)  # it is read again for each course, and after the call


@cache
def _other_parsers() -> Mapping[str, Callable[[str], list[Node]]]:
    from audit.shell.powershell import PARSERS

    return PARSERS


class _Reader(Walker):
    def __init__(self, match: Matcher | None, course: Course, infers: bool, narrow: Narrow) -> None:
        super().__init__(match, course)
        self._infers, self._narrow, self._sources = infers, narrow, set[str | None]()

    def read_line(self, line: str, dialect: Dialect, shell: Shell) -> None:
        try:
            if len(line) > MAX_CHARS:
                raise LimitReached(_TOO_LONG)
            self.allow_for(line)
            self.run(self._narrow(_whole_line(line, dialect)), shell, "")
        except (LimitReached, RecursionError) as error:
            problem = str(error) if isinstance(error, LimitReached) else TOO_DEEP
            self.reading.gaps.append(Gap("limit", problem, line, shell.place))

    def call(self, words: Sequence[str], shell: Shell, stdin: str, redirects: tuple[Redirect, ...] = ()) -> str:
        name = words[0] if words else ""
        is_function = any(shell.functions.maps) and name in shell.functions
        program = "" if is_function else program_name(name)
        command = Command(
            program, tuple(words), shell.cwd, shell.place, redirects, stdin, fallback_cwd=shell.fallback_cwd
        )
        if feed := _FED_BY_NAME.get(program):
            command = feed(self, command)
        elif program in _ASSISTANTS:
            command = replace(command, variables=shell.exported_here())
        self.reading.commands.append(command)
        if is_function:
            return self._function_call(command, shell)
        if in_this_shell := _IN_THIS_SHELL.get(program):
            return in_this_shell(self, command, shell)
        if builtin := BUILTINS.get(program):
            builtin(command, shell)
            if program == "cd" or shell.cwd != command.cwd:
                shell.last_move, shell.fallback_cwd = len(self.reading.commands) - 1, ""
            return output_of(command) if program == "printf" else ""
        if program in COPYING:
            self.files.note_copies(command)
        if program not in STARTING:
            return self._program(command, shell)
        starts = [start for start in started_by(command) if self._infers or not start.is_inferred]
        outputs = [self._start(start, command, shell) for start in starts]
        if not starts:
            return self._program(command, shell)
        return outputs[0] if starts[-1].is_inferred else "".join(outputs)

    def _program(self, command: Command, shell: Shell) -> str:
        """One that is no wrapper."""
        words, name = command.words, "".join(command.words[:1])
        if name.endswith(".sh") and "/" not in name and command.is_local:
            name = found_in_path(name, shell.text("PATH"), shell.cwd) or name
        if "/" in name:
            start = Start("", command.args, file=name, dialect="powershell" if name.endswith(".ps1") else "posix")
            if (output := self._script(start, command, shell.process(shell.place), is_direct=True)) is not None:
                return output
        elif path := self.files.path_behind(name):
            return self._from_disk(path, Start("", shell.arguments), command, shell) or ""
        elif not is_known(name):
            shell.lose_track()
            if whole := self.files.whole_behind(name):
                self._start(Start("some lines", text=whole, is_inferred=True), command, shell)
            if not emptied(name) and (rest := list(dropwhile(lambda word: not emptied(word), words))):
                self._start(Start("…", rest), command, shell)  # behind a word such as $SUDO
            return output_of(command)
        if self._infers and name:
            self._infer(command, shell)
        output = output_of(command)
        picks_lines = self._infers and output == UNKNOWN and command.program in _PICKING_LINES
        return self.files.excerpt_of(self._input_of(command)) if picks_lines else output

    def _input_of(self, command: Command) -> str:
        names = [word for word in words_read(command) if word not in _STDIN and not _OPTION_OR_COUNT.match(word)]
        return self.files.content(command.place.machine, command.path(names[-1])) if names else command.stdin

    def _infer(self, command: Command, shell: Shell) -> None:
        for start in inferred_from(command, self.files, shell):
            if start.source and start.source.path not in self._sources:
                self._sources.add(start.source.path)
                self.allow_for(start.source.text)
            start.is_inferred = True
            self._start(start, command, shell)

    def _fed(self, command: Command) -> Command:
        """A file that is named as its input is as good as its stdin."""
        given = arguments_of(command)
        names = given.operands if command.program in _FILTERS else given.values(_INPUT_OPTIONS[command.program])
        name = names[-1] if names else "-"
        machine = command.place.machine
        return command if name in _STDIN else replace(command, stdin=self.files.content(machine, command.path(name)))

    def _given_a_table(self, command: Command) -> Command:
        """Only a file that this line has written can be seen to come from the table that it replaces."""
        names = [name for name in (*arguments_of(command).operands, *command.input_files) if name not in _STDIN]
        if not names:
            return command
        file = command.place.machine, command.path(names[0])
        return replace(command, stdin=self.files.content(*file) if self.files.is_written(*file) else "")

    def _start(self, start: Start, command: Command, shell: Shell) -> str:
        self.spend(1 + (len(start.words) >> 3) + (len(start.stdin or "") >> 9))
        if start.words and start.words[0] in BUILTINS and command.program in ("builtin", "command"):
            return self.call(start.words, shell, command.stdin)
        inner = _entered(start, command, shell)
        stdin = command.stdin if start.stdin is None else start.stdin
        if start.file is not None:
            return self._script(start, command, inner) or ""
        if start.text is None:
            functions, inner.functions = inner.functions, inner.functions.new_child()
            if start.words and start.words[0] in functions:  # a wrapper runs the program of that name
                inner.functions = type(functions)()
            return self.call(start.words, inner, stdin)
        inner.arguments = list(start.words)
        return self._text(start.text, inner, stdin, start.dialect)

    def _text(self, text: str, shell: Shell, stdin: str, dialect: Dialect = "posix") -> str:
        self.spend(len(text) >> 3)
        if dialect == "powershell":
            shell.lose_track()
        return self.run(self._narrow(_parsed(text, dialect)), shell, stdin)

    def _script(self, start: Start, command: Command, shell: Shell, is_direct: bool = False) -> str | None:
        """What the script prints; nothing if it cannot be read."""
        if start.file in _STDIN:
            return self._text(command.stdin, shell, "", start.dialect)
        path, machine = absolute(start.file or "", shell.cwd), shell.place.machine
        if not self.files.is_written(machine, path):
            return None if machine else self._from_disk(path, start, command, shell, is_direct)
        if not machine:
            self.reading.scripts.append((path, command))
        text = self.files.content(machine, path)
        if is_direct and not is_for_a_shell(text):
            return None
        return self._within(path, text, start, command, shell, is_new=True)

    def _from_disk(
        self, path: str, start: Start, command: Command, shell: Shell, is_direct: bool = False
    ) -> str | None:
        self.reading.scripts.append((path, command))
        text = read_script(path, by_its_first_line=is_direct)
        self.allow_for(text or "")
        return None if text is None else self._within(path, text, start, command, shell, is_new=False)

    def _within(self, path: str, text: str, start: Start, command: Command, shell: Shell, is_new: bool) -> str:
        layer = readable(os.path.basename(path))
        if shell.place.way.count(layer) > 1:  # it starts itself again, under sudo perhaps
            return UNKNOWN
        outer = shell.place, shell.arguments
        shell.place, shell.arguments = inside(shell.place, layer, script=path, script_is_new=is_new), list(start.words)
        shell.variables["BASH_SOURCE"] = path
        if command.program not in ("source", "."):
            shell.variables["0"] = path
        output = self._text(text, shell, command.stdin, start.dialect)
        shell.place, shell.arguments = outer
        return output

    def _function_call(self, command: Command, shell: Shell) -> str:
        layer = f"{command.words[0]}()"
        if layer in shell.place.way:
            return UNKNOWN
        outer = shell.place, shell.arguments, shell.shadowed
        shell.place, shell.arguments, shell.shadowed = inside(shell.place, layer), list(command.args), {}
        output = self.step(shell.functions[command.words[0]].body, shell, command.stdin)
        for name, value in shell.shadowed.items():
            shell.assign(name, value)
        shell.place, shell.arguments, shell.shadowed = outer
        return output

    def _eval(self, command: Command, shell: Shell) -> str:
        outer, shell.place = shell.place, inside(shell.place, "eval", parent=command)
        output = self._text(" ".join(without_leading("--", command.args)), shell, command.stdin)
        shell.place = outer
        return output

    def _source(self, command: Command, shell: Shell) -> str:
        start = Start("", command.args[1:] or shell.arguments, file="".join(command.args[:1]))
        if (output := self._script(start, command, shell)) is None:
            shell.lose_track()
        return output or ""

    def _trap(self, command: Command, shell: Shell) -> str:
        operands = split(command.args, options_end_at=0).operands
        if len(operands) > 1:
            later = shell.subshell("trap")
            later.lose_track()
            self._text(operands[0], later, "")
        return ""

    def _cat(self, command: Command, shell: Shell) -> str:
        names = split(command.args).operands or ["-"]
        machine = shell.place.machine
        texts = [command.stdin if name in _STDIN else self.files.content(machine, command.path(name)) for name in names]
        self.spend(sum(map(len, texts)) >> 9)  # before they are joined
        return "\n".join(texts)

    def _unpacked(self, command: Command, shell: Shell) -> str:
        given = arguments_of(command)
        unpacks = command.program == "gunzip" or given.has("-d --decompress")
        return self._cat(command, shell) if unpacks and (given.has("-c --stdout") or not given.operands) else UNKNOWN

    def _declare(self, command: Command, shell: Shell) -> str:
        given = split(command.args)
        if not given.has("-f"):
            return ""
        names = given.operands or shell.functions
        return "".join(f"{shell.functions[name].source}\n" for name in names if name in shell.functions)


def _entered(start: Start, command: Command, shell: Shell) -> Shell:
    """The surroundings of what a wrapper starts."""
    hosts, machine = shell.place.hosts, shell.place.machine
    if start.reaches == "host":
        hosts += (start.target,)
        if start.target not in _THIS_MACHINE:
            machine += (start.target,)
    elif start.reaches == "guest":
        machine += (start.layer,)
    place = inside(shell.place, start.layer, hosts=hosts, machine=machine, parent=command)
    if start.is_inferred:
        place = replace(place, is_inferred=True)
    if start.source and start.source.path:
        place = replace(place, script=start.source.path, script_is_new=start.source.is_new)
    if start.reaches in ("host", "guest"):
        home = shell.home if machine == shell.place.machine else REMOTE_HOME
        inner = Shell.starting(place, home if start.reaches == "host" else SOME_FOLDER, {"HOME": home}, UNKNOWN)
    else:
        inner = shell.process(place)
        if start.reaches == "login":
            inner.lose_track()
    if start.cwd is not None:
        inner.cwd = inner.home if start.cwd == "~" else absolute(start.cwd, inner.cwd)
        inner.fallback_cwd = ""
    inner.stops_at_errors = start.stops_at_errors
    for name, equals, value in (variable.partition("=") for variable in start.variables):
        inner.assign(name, value if equals else shell.text(name), export=True)
    return inner


_FED_BY_NAME: dict[str, Callable[[_Reader, Command], Command]] = {
    **dict.fromkeys((*_INPUT_OPTIONS, *_FILTERS), _Reader._fed),
    "crontab": _Reader._given_a_table,
}
_IN_THIS_SHELL: dict[str, Callable[[_Reader, Command, Shell], str]] = {
    "eval": _Reader._eval,
    "source": _Reader._source,
    ".": _Reader._source,
    "trap": _Reader._trap,
    "cat": _Reader._cat,
    "zcat": _Reader._cat,
    "gzip": _Reader._unpacked,
    "gunzip": _Reader._unpacked,
    "declare": _Reader._declare,
    "typeset": _Reader._declare,
}
