"""The recipes that `just` would run."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from audit.model.command import MAX_CHARS, SOMETHING, Command, LimitReached, program_name, readable
from audit.shell.options import split
from audit.shell.unwrapping import Start
from audit.shell.written_files import Files, Source

_NAMES = ("justfile", "Justfile", ".justfile", "JUSTFILE")
_VALUED = "-f -d --justfile --working-directory --shell --color --dotenv-path"
_RUNNING_NOTHING = "-n -l -s -e -h -V --dry-run --list --show --summary --dump --edit --evaluate --fmt --help --version"
_STRING = r"""(?:"[^"\n]*+"|'[^'\n]*+')"""
_HEAD = rf"@?([\w-]++)((?>{_STRING}|[^:\n])*+):(?!=)([^#\n]*+).*"
_PARAMETER = rf"([*+]?)\$?([\w-]++)(?:=({_STRING}|\S++))?"
_DEPENDENCY = rf"\(([\w-]++)((?>{_STRING}|[^()])*+)\)|([\w-]++)"


class _Recipe(NamedTuple):
    parameters: list[tuple[str, str, str]]  # each with its `*` or `+`, its name and its default
    dependencies: str
    lines: list[tuple[int, str]]


def started_by_just(command: Command, files: Files) -> Iterator[Start]:
    given = split(command.args, _VALUED, options_end_at=0)
    named = given.value("-f --justfile")
    machine = command.place.machine
    source = files.source(machine, command.path(named)) if named else files.nearest(machine, command.cwd, _NAMES)
    if source and not given.has(_RUNNING_NOTHING):
        yield from _Justfile(source).starts(given.operands)


class _Justfile:
    def __init__(self, source: Source) -> None:
        self._source, self._chars_left = source, 2 * MAX_CHARS
        self._variables: dict[str, str] = {}
        self._recipes: dict[str, _Recipe] = {}
        self._aliases: dict[str, str] = {}
        self._seen: set[tuple[str, ...]] = set()
        lines: list[tuple[int, str]] = []
        for number, line in enumerate(source.text.split("\n"), 1):
            if line[:1] in " \t":
                lines.append((number, line))
            elif alias := re.match(r"alias\s++([\w-]++)\s*+:=\s*+([\w-]++)", line):
                self._aliases[alias[1]] = alias[2]
            elif assigned := re.match(r"(?:export\s++)?([\w-]++)\s*+:=(.*)", line):
                self._variables[assigned[1]] = self._value(assigned[2], {})
            elif head := re.fullmatch(_HEAD, line):
                lines = []
                self._recipes[head[1]] = _Recipe(re.findall(_PARAMETER, head[2]), head[3], lines)

    def starts(self, words: list[str]) -> Iterator[Start]:
        while words and "=" in words[0]:
            name, _, self._variables[name] = words.pop(0).partition("=")
        words = words or list(self._recipes)[:1]
        while words and (recipe := self._recipes.get(name := self._aliases.get(words[0], words[0]))):
            is_greedy = any(many for many, _, _ in recipe.parameters)
            end = len(words) if is_greedy else 1 + len(recipe.parameters)
            yield from self._of_recipe(name, words[1:end])
            words = words[end:]

    def _of_recipe(self, name: str, args: list[str]) -> Iterator[Start]:
        if (name, *args) in self._seen or not (recipe := self._recipes.get(name)):
            return
        self._seen.add((name, *args))
        local = {
            parameter: " ".join(args[at:] if many else args[at : at + 1]) or self._value(default, {})
            for at, (many, parameter, default) in enumerate(recipe.parameters)
        }
        for with_arguments, given, plain in re.findall(_DEPENDENCY, recipe.dependencies):
            values = [self._value(each, local) for each in re.findall(rf"{_STRING}|[\w-]+", given)]
            yield from self._of_recipe(with_arguments or plain, values)
        yield from self._of_lines([(number, line) for number, line in recipe.lines if line.strip()], local)

    def _of_lines(self, lines: list[tuple[int, str]], local: dict[str, str]) -> Iterator[Start]:
        if not lines:
            return
        number, first = lines[0]
        indent = len(first) - len(first.lstrip())
        written = "\n".join(line[indent:] for _, line in lines)
        text = re.sub(r"\{\{([^{}\n]*+)\}\}", lambda found: self._value(found[1], local), self._counted(written))
        path = self._source.path or ""
        layer = f"{readable(posixpath.basename(path))}, line {number}"
        start = Start(layer, cwd=posixpath.dirname(path), source=self._source, stdin="")
        if text.startswith("#!"):
            names = [program_name(word) for word in first.split() if word[0] != "-"]
            start.words, start.stdin = [name for name in names if name not in ("env", "#!")][:1], text
        else:  # each line has a shell of its own
            start.text = "".join(f"(\n{line.lstrip('@-')}\n)\n" for line in re.split(r"(?<!\\)\n", text))
        yield start

    def _value(self, expression: str, local: dict[str, str]) -> str:
        """Of strings and names that are joined by `+` or `/`."""
        values = []
        for token in re.findall(rf"{_STRING}|[\w-]+|#.*|[^\s+]", expression):
            if token[0] in "'\"":
                values.append(token[1:-1])
            elif token == "/" or token in local or token in self._variables:
                values.append(self._counted(local.get(token, self._variables.get(token, "/"))))
            elif token[0] != "#":
                return SOMETHING
        return "".join(values)

    def _counted(self, text: str) -> str:
        self._chars_left -= len(text) + 1
        if self._chars_left < 0:
            raise LimitReached("runs a justfile that unfolds into too much text")
        return text
