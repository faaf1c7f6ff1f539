"""The recipes that `make` would run. The Makefile is read; `make` is never asked, since even `-n` runs parts of it."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from audit.model.command import MAX_CHARS, SOMETHING, Command, LimitReached, absolute, readable
from audit.shell.options import split
from audit.shell.unwrapping import Start
from audit.shell.written_files import Files, Source

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_VALUED = "-C -f -I -o -W -j? -l? --directory --file --makefile --include-dir"
_RUNNING_NOTHING = "-n -q -t -v -h --dry-run --just-print --recon --question --touch --version --help"
_BUILT_IN = {"MAKE": "make", "RM": "rm -f", "SHELL": "/bin/sh", "CC": "cc", "CXX": "c++"}
_ASSIGNMENT = r"(?>(?:export|override)\s++)*+([\w.-]++)\s*+(:{0,3}|[?+!])=\s*+(.*)"
_CONDITION = r"(?:ifn?eq|ifn?def|else|endif)\b"
_MAX_DEPTH = 30
_MAX_PATTERNS = 200


class _Line(NamedTuple):
    text: str
    number: int
    source: Source


class _Target(NamedTuple):
    prerequisites: list[str]
    recipe: list[_Line]


def started_by_make(command: Command, files: Files, env: Mapping[str, object]) -> Iterator[Start]:
    given = split(command.args, _VALUED)
    folder = absolute(posixpath.join(".", *given.values("-C --directory")), command.cwd)
    names = given.values("-f --file --makefile") or _NAMES
    sources = (files.source(command.place.machine, absolute(name, folder)) for name in names)
    if given.has(_RUNNING_NOTHING) or not (source := next(filter(None, sources), None)):
        return
    fixed = dict(word.split("=", 1) for word in given.operands if "=" in word)
    makefile = _Makefile(command, files, folder, fixed, env)
    makefile.read(source)
    goals = [word for word in given.operands if "=" not in word and not word.isdigit()]
    yield from makefile.starts(goals or makefile.default_goal())


class _Makefile:
    def __init__(
        self, command: Command, files: Files, folder: str, fixed: dict[str, str], env: Mapping[str, object]
    ) -> None:
        self._machine, self._files, self._folder, self._fixed, self._env = (
            command.place.machine,
            files,
            folder,
            fixed,
            env,
        )
        self._variables = _BUILT_IN | {"CURDIR": folder, "PWD": folder}
        self._targets: dict[str, _Target] = {}
        self._included: set[str] = set()
        self._chars_left = 8 * MAX_CHARS

    def read(self, source: Source) -> None:
        """Both branches of a condition count."""
        lines = _logical_lines(source)
        current: list[_Target] = []
        for line in lines:
            if line.text.startswith("\t") and current:
                for target in current:
                    target.recipe.append(line)
                self._spend(len(current))
                continue
            text = re.split(r"(?<!\\)#", line.text, maxsplit=1)[0].strip()
            if defined := re.match(r"define\s+([\w.-]+)", text):
                body = takewhile(lambda text: text != "endef", (each.text.strip() for each in lines))
                self._variables[defined[1]] = "\n".join(body)
            elif assigned := re.fullmatch(_ASSIGNMENT, text):
                self._assign(*assigned.groups())
            elif included := re.match(r"[-s]?include\s+(.*)", text):
                self._include(included[1])
            elif ":" in text and not re.match(_CONDITION, text):
                current = self._rule(line._replace(text=text))

    def _assign(self, name: str, operator: str, value: str) -> None:
        if operator == "?" and (name in self._variables or name in self._env):
            return
        if operator == "+":
            value = f"{self._variables.get(name, '')} {value}"
            self._spend(len(value) >> 6)
        elif operator not in ("", "?"):
            value = SOMETHING if operator == "!" else self._expanded(value, {}).replace("$", "$$")
        self._variables[name] = value

    def _include(self, names: str) -> None:
        for path in (absolute(name, self._folder) for name in self._expanded(names, {}).split()):
            if path not in self._included and (source := self._files.source(self._machine, path)):
                self._included.add(path)
                self.read(source)

    def _rule(self, line: _Line) -> list[_Target]:
        head, _, recipe = line.text.partition(";")
        names, _, prerequisites = self._expanded(head, {}).partition(":")
        if assigned := re.fullmatch(_ASSIGNMENT, prerequisites.strip()):  # meant for these targets alone
            self._assign(*assigned.groups())
            return []
        targets = [self._targets.setdefault(name, _Target([], [])) for name in names.split()]
        for target in targets:
            self._spend(len(prerequisites))
            target.prerequisites.extend(prerequisites.replace("|", " ").lstrip(":").split())
            target.recipe.extend([line._replace(text=recipe)] if recipe else [])
        return targets

    def default_goal(self) -> list[str]:
        first = [name for name in self._targets if name[0] != "." and "%" not in name][:1]
        return self._expanded(self._variables.get(".DEFAULT_GOAL", ""), {}).split() or first

    def starts(self, goals: list[str]) -> Iterator[Start]:
        patterns = [name for name in self._targets if "%" in name][:_MAX_PATTERNS]
        waiting, seen = [(goal, True) for goal in reversed(goals)], set[str]()
        while waiting:
            name, may_be_a_pattern = waiting.pop()
            if name in seen:
                continue
            seen.add(name)
            key, stem = (name, "") if name in self._targets or not may_be_a_pattern else _fitting(name, patterns)
            target = self._targets.get(key, _Target([], []))
            needed = [each.replace("%", stem) for each in target.prerequisites]
            waiting += [(each, not stem) for each in reversed(needed)]
            automatic = {"@": name, "*": stem, "<": "".join(needed[:1]), "^": " ".join(needed)}
            for line in self._scripts(target.recipe):
                text = re.sub(r"(?m)^[ \t@+-]+", "", self._expanded(line.text, automatic))
                layer = f"{readable(posixpath.basename(line.source.path or ''))}, line {line.number}"
                yield Start(layer, text=text, stdin="", cwd=self._folder, source=line.source)

    def _scripts(self, recipe: list[_Line]) -> list[_Line]:
        if ".ONESHELL" not in self._targets or not recipe:
            return recipe
        return [recipe[0]._replace(text="\n".join(line.text for line in recipe))]

    def _expanded(self, text: str, local: dict[str, str], active: tuple[str, ...] = ()) -> str:
        self._spend(len(text) + 1)
        pieces: list[list[str]] = [[]]  # of the text, and of each reference that is open
        closers: list[str] = []
        for token in re.findall(r"(?s)\$.|[(){}]|[^$(){}]+", text):
            if token in ("$(", "${") or (closers and token in "({"):
                closers.append(")" if token[-1] == "(" else "}")
                pieces.append([token])
            elif closers and token == closers[-1]:
                closers.pop()
                opening, *inside = pieces.pop()
                inner = "".join(inside)
                pieces[-1].append(self._value(inner, local, active) if opening[0] == "$" else opening + inner + token)
                self._spend(len(pieces[-1][-1]))
            elif token[0] == "$":
                pieces[-1].append("$" if token == "$$" else self._value(token[1], local, active))
            else:
                pieces[-1].append(token)
        return "".join(pieces[0])

    def _value(self, reference: str, local: dict[str, str], active: tuple[str, ...]) -> str:
        """What nothing is seen to set may come from anywhere, and so counts as unknown."""
        function, _, argument = reference.partition(" ")
        if function == "shell":
            return f"$({argument})"
        if function == "call":
            reference, *args = argument.split(",")
            local = local | {str(number): value for number, value in enumerate(args, 1)}
        if reference in local:
            return local[reference]
        written = self._fixed.get(reference, self._variables.get(reference, self._env.get(reference)))
        if not isinstance(written, str) or reference in active or len(active) > _MAX_DEPTH:
            return SOMETHING
        return self._expanded(written, local, (*active, reference))

    def _spend(self, chars: int) -> None:
        self._chars_left -= chars
        if self._chars_left < 0:
            raise LimitReached("runs a Makefile that unfolds into too much text")


def _logical_lines(source: Source) -> Iterator[_Line]:
    number = 1
    for text in re.split(r"(?<!\\)\n", source.text):
        yield _Line(text.replace("\\\n", " "), number, source)
        number += text.count("\n") + 1


def _fitting(name: str, patterns: list[str]) -> tuple[str, str]:
    """The first pattern that fits the name, and what its `%` stands for."""
    for pattern in patterns:
        start, _, end = pattern.partition("%")
        if len(name) >= len(pattern) and name.startswith(start) and name.endswith(end):
            return pattern, name[len(start) : len(name) - len(end)]
    return name, ""
