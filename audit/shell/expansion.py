"""From a word as it was written to the arguments that a program gets."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from glob import escape
from typing import Literal, Protocol

from audit.model.command import SOMETHING, UNKNOWN, Glob, emptied, is_known
from audit.model.patterns import LazyPattern
from audit.shell.arrays import NUMBER, element_of, keys_of
from audit.shell.braces import expand_braces
from audit.shell.state import Shell, Value
from audit.shell.syntax import Computed, Parameter, Part, Quoted, Substitution, Word

# Quoted text stays as it is; bare text may be a glob; loose text, from an unquoted expansion, is split too.
_Piece = tuple[str, Literal["quoted", "bare", "loose", "break"]]

_MAX_EDITED_CHARS = 300
_WILDCARD = LazyPattern(r"[*?]|\[[^\]\[]+\]|[+@!]\(|^\($")
_TILDE = r"(\w+=)?~([\w.-]*|\+)(?=/|\Z)"


class Runner(Protocol):
    def substitute(self, part: Substitution, shell: Shell) -> str: ...
    def spend(self, steps: int) -> None: ...


class Expander:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def fields(self, words: list[Word], shell: Shell) -> list[str]:
        fields: list[str] = []
        for word in words:
            if isinstance(word, str):
                fields.append(word)
                continue
            has_braces = any(isinstance(part, str) and "{" in part for part in word)
            variants = expand_braces(word) if has_braces else [word]
            self._runner.spend(len(variants) >> 1)
            for parts in variants:
                fields += map(_joined, _split(self._pieces(parts, shell)))
        return fields

    def text(self, word: Word, shell: Shell) -> str:
        """Where nothing is split: an assignment, a heredoc."""
        if isinstance(word, str):
            return word
        pieces = self._pieces(word, shell)
        return pieces[0][0] if len(pieces) == 1 else "".join(text for text, _ in pieces)

    def _pieces(self, parts: list[Part], shell: Shell) -> list[_Piece]:
        pieces: list[_Piece] = []
        for part in parts:
            if isinstance(part, Quoted):
                pieces.append((part.text, "quoted"))
            elif isinstance(part, str):
                if not pieces and "~" in part and (tilde := re.match(_TILDE, part)):
                    pieces.append(((tilde[1] or "") + _home_of(tilde[2], shell), "quoted"))
                    part = part[tilde.end() :]
                pieces.append((part, "bare"))
            elif isinstance(part, Computed):
                self._pieces(part.parts, shell)
                pieces.append((SOMETHING if part.is_number else UNKNOWN, "quoted"))
            else:
                if isinstance(part, Parameter):
                    value = self._value(part, shell)
                else:
                    value = self._runner.substitute(part, shell)
                texts = [value] if isinstance(value, str) else value
                for number, text in enumerate(texts):
                    self._runner.spend(len(text) >> 6)
                    if number:
                        pieces.append((" ", "break"))
                    pieces.append((text, "quoted" if part.quoted else "loose"))
        self._runner.spend(len(pieces) >> 2)
        return pieces

    def _value(self, parameter: Parameter, shell: Shell) -> Value:
        found = _element(parameter, shell)
        if parameter.operator == "!":
            return keys_of(found)
        has_default = parameter.operator.endswith(("-", "=", "+"))  # and so does not stop under `set -u`
        otherwise = shell.unseen if has_default else shell.unset
        value = otherwise if found is None else found
        if not parameter.operator:
            return value
        operator, argument = parameter.operator.lstrip(":"), self.text(parameter.argument, shell)
        if not operator:
            return _sliced([shell.text("0"), *value] if parameter.name in ("@", "*") else value, argument, parameter)
        text = value if isinstance(value, str) else " ".join(value)
        counts_as_set = found is not None and ":" not in parameter.operator
        if operator == "+":
            return argument if text or counts_as_set else ""
        if operator in ("-", "=", "?"):
            if emptied(text) or counts_as_set:
                return value
            value = SOMETHING if operator == "?" else argument
            if operator != "-":
                shell.assign(parameter.name, value)
            return value
        edit = _EDITS[operator[0]]
        if isinstance(value, str):
            return edit(value, operator, argument)
        return [edit(each, operator, argument) for each in value]


def _element(parameter: Parameter, shell: Shell) -> Value | None:
    value = shell.lookup(parameter.name)
    if not isinstance(value, list) or "@" in (parameter.name, parameter.index):
        return value
    if "*" in (parameter.name, parameter.index):
        return value if parameter.operator == ":" else " ".join(value)
    return element_of(value, parameter.index or "0", shell)


def _sliced(value: Value, bounds: str, parameter: Parameter) -> Value:
    """`${name:start:length}`."""
    found = re.fullmatch(rf" ?({NUMBER})(?::({NUMBER}))?", bounds)
    if not found or (isinstance(value, str) and not is_known(value)):
        return UNKNOWN
    part = value[int(found[1]) :][: int(found[2]) if found[2] else None]
    return " ".join(part) if isinstance(part, list) and "*" in (parameter.name, parameter.index) else part


def _home_of(user: str, shell: Shell) -> str:
    return {"": shell.home, "+": shell.cwd, "-": shell.text("OLDPWD"), "root": "/root"}.get(user, f"/home/{user}")


def _split(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    field: list[_Piece] = []
    for text, kind in pieces:
        if kind in ("quoted", "bare"):
            field.append((text, kind))
            continue
        for number, chunk in enumerate(re.split(r"[ \t\n]+", text)):
            if number and field:
                yield field
                field = []
            if chunk:
                field.append((chunk, "bare"))
    if field:
        yield field


def _joined(field: list[_Piece]) -> str:
    word = "".join(text for text, _ in field)
    if not any(isinstance(text, Glob) or (kind == "bare" and _WILDCARD.search(text)) for text, kind in field):
        return word
    patterns = (getattr(text, "pattern", text if kind == "bare" else escape(text)) for text, kind in field)
    return Glob(word, "".join(patterns))


def _trimmed(value: str, operator: str, pattern: str) -> str:
    if len(value) + len(pattern) > _MAX_EDITED_CHARS or not is_known(pattern):
        return UNKNOWN
    cuts = range(len(value) + 1)
    if operator in ("##", "%"):  # the longest start, and the shortest end
        cuts = cuts[::-1]
    for cut in cuts:
        start, end = value[:cut], value[cut:]
        trimmed, rest = (start, end) if operator[0] == "#" else (end, start)
        if fnmatchcase(trimmed, pattern):
            return Glob(rest) if isinstance(value, Glob) else rest
    return value


def _replaced(value: str, operator: str, argument: str) -> str:
    old, _, new = argument.partition("/")
    if not old or len(value) + len(argument) > _MAX_EDITED_CHARS or _WILDCARD.search(old) or old[0] in "#%":
        return value and UNKNOWN
    return value.replace(old, new, -1 if operator == "//" else 1)


def _recased(value: str, operator: str, _: str) -> str:
    length = len(value) if len(operator) == 2 else 1
    return (value[:length].upper() if operator[0] == "^" else value[:length].lower()) + value[length:]


_EDITS: dict[str, Callable[[str, str, str], str]] = {
    "#": _trimmed,
    "%": _trimmed,
    "/": _replaced,
    "^": _recased,
    ",": _recased,
}
