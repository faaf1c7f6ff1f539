"""Arrays, by position or by key."""

import re
from collections.abc import Sequence

from audit.model.command import UNKNOWN, Glob, is_known
from audit.shell.state import Shell, Value

Element = str | tuple[str, str]  # a value, or a key with its value

NUMBER = r"-?[0-9]{1,6}"

_VARIABLE = r"\$\{?(\w+)\}?"
_PLAIN_KEY = rf"{NUMBER}|(?![0-9])[\w@./:]++(?>[ -][\w@./:]++)*+|[0-9.:]++"


class _Keyed(list[str]):
    """Some of its values were set by their keys."""

    def __init__(self, by_key: dict[str, str]) -> None:
        keys = "".join(by_key)
        self.by_key = {key: by_key[key] for key in sorted(sorted(by_key), key=len)} if keys.isdigit() else by_key
        self.is_certain = is_known(keys)  # a key that is not known may be any of the others
        super().__init__(self.by_key.values())


def extended(array: list[str], elements: Sequence[Element]) -> list[str]:
    values = [each for each in elements if isinstance(each, str)]
    if len(values) == len(elements) and not isinstance(array, _Keyed):
        return array + values
    by_key, earlier = (dict(array.by_key), []) if isinstance(array, _Keyed) else ({}, _by_position(array))
    for element in (*earlier, *elements):
        key, value = (UNKNOWN, element) if isinstance(element, str) else element
        by_key[f"{UNKNOWN}{len(by_key)}" if key.startswith((UNKNOWN, "-")) else key] = value
    return _Keyed(by_key)


def _by_position(array: list[str]) -> list[Element]:
    """A glob, or what is not known, may be any number of values."""
    return [(str(at), each) if is_known(each) and type(each) is not Glob else each for at, each in enumerate(array)]


def element_of(array: list[str], index: str, shell: Shell) -> str:
    variable = re.fullmatch(_VARIABLE, index.strip('"'))
    key = key_for(shell.text(variable[1]) if variable else index, shell)
    if isinstance(array, _Keyed):
        return array.by_key.get(key, UNKNOWN) if array.is_certain else UNKNOWN
    return array[int(key)] if re.fullmatch(NUMBER, key) and -len(array) <= int(key) < len(array) else UNKNOWN


def keys_of(array: Value | None) -> Value:
    return list(array.by_key) if isinstance(array, _Keyed) and array.is_certain else UNKNOWN


def key_for(index: str, shell: Shell) -> str:
    """A name that holds a number stands for it. Other arithmetic is not followed."""
    key = index.strip("\"'")
    if isinstance(value := shell.lookup(key), str) and key.isidentifier():
        return value if re.fullmatch(NUMBER, value) else UNKNOWN
    return key if re.fullmatch(_PLAIN_KEY, key) else UNKNOWN
