"""A TOML file as a typed section, with errors that name file, line and key."""

import re
from bisect import bisect_left
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli

from audit.config.section import Section, suggestion
from storage.errors import Failure

S = TypeVar("S", bound=Section)
KeyPath = tuple[str | int, ...]

_TOML_WORDS = {"`str`": "text", "`int`": "a whole number", "`float`": "a number", "`bool`": "true or false"}
_TOML_WORDS |= {"`array`": "a list", "`object`": "a table", "Object missing": "missing"}
# What a line that is no TOML holds, and what to do about it.
_REMEDIES = {
    "[“”„‘’]": "write straight quotes for the curly ones",
    "[\xa0\u2000-\u200f\u202f\u3000\ufeff]": "it holds a no-break or invisible space, so type it again",
    r"=\s*(?:True|False|yes|no|on|off)\s*(?:#|$)": "write true or false",
    r"=[\s\[]*(?:\d+:\d|0\d|(?!true|false)[A-Za-z~/*])": 'put the value in quotes, as in "2:00" or "0644"',
    r'"[^"]*\\[^"]*"': "put text with a backslash in single quotes",
    "": "correct that line",
}


class Document:
    def __init__(self, data: bytes, path: Path) -> None:
        self.path = path
        try:
            self.text = data.decode("utf-8-sig")
            self.tables = tomli.loads(self.text)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise Failure(f"{path}, line {line}: this is not UTF-8; save the file as UTF-8") from error
        except tomli.TOMLDecodeError as error:
            lines = self.text.rstrip().split("\n")
            line = min(error.lineno, len(lines))
            remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, lines[line - 1]))
            raise Failure(f"{path}, line {line}: this is not valid TOML ({error.msg}); {remedy}") from error

    def convert(self, kind: type[S], extra: dict[str, Any] | None = None) -> S:
        try:
            return msgspec.convert(self.tables | (extra or {}), kind, dec_hook=_own_type)
        except msgspec.ValidationError as error:
            raise self.failure(*_explain(str(error), kind)) from error

    def failure(self, keys: KeyPath, problem: str) -> Failure:
        name = ".".join(key for key in keys if isinstance(key, str))
        return Failure(f"{self.path}, line {self._line_of(keys)}, `{name}`: {problem}")

    def _line_of(self, keys: KeyPath) -> int:
        """tomli keeps no positions, so this looks for the shortest start of the file that has the key."""
        lines = self.text.split("\n")

        def has_key(count: int) -> bool:
            for end in range(count, len(lines) + 1):  # on to the end of a value of several lines
                with suppress(tomli.TOMLDecodeError):
                    return _contains(tomli.loads("\n".join(lines[:end]) + "\n"), keys)
            return True

        return bisect_left(range(len(lines)), True, key=has_key)


def _own_type(kind: Any, value: Any) -> Any:
    """A setting of a type that TOML lacks is built by that type's `from_toml`."""
    return kind.from_toml(value)


def _contains(value: Any, keys: KeyPath) -> bool:
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return False
    return True


def _explain(message: str, kind: type[Section]) -> tuple[KeyPath, str]:
    problem, _, place = message.partition(" - at `$")
    keys: KeyPath = tuple(name or int(index) for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", place))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        known = [field.encode_name for field in _type_at(kind, keys).fields if field.encode_name.isidentifier()]
        return (*keys, unknown[1]), f"there is no such key; {suggestion(unknown[1], known)}"
    if invalid := re.fullmatch(r"Invalid enum value '(.*)'", problem):
        return keys, f"this value is not allowed; {suggestion(invalid[1], _type_at(kind, keys).values)}"
    if named := re.fullmatch(r"`(\w+)`: (.*)", problem, re.DOTALL):
        return (*keys, named[1]), named[2]
    if problem == "Expected `array`, got `object`" and len(keys) == 1:
        return keys, f"there may be several of these, so write [[{keys[0]}]]"
    problem = problem.replace(" | null", "")
    for ours, theirs in _TOML_WORDS.items():
        problem = problem.replace(ours, theirs)
    return keys, problem[0].lower() + problem[1:]


def _type_at(kind: type[Section], keys: KeyPath) -> Any:
    from msgspec import inspect

    def unwrapped(info: Any) -> Any:
        if isinstance(info, inspect.UnionType):
            return unwrapped(next(each for each in info.types if not isinstance(each, inspect.NoneType)))
        inner = getattr(info, "item_type", None) or getattr(info, "value_type", None)
        return unwrapped(inner) if inner else info

    info: Any = inspect.type_info(kind)
    for key in keys:
        if isinstance(key, str):
            info = unwrapped(next(field.type for field in info.fields if field.encode_name == key))
    return info
