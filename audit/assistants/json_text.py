"""A user's JSON file, which may have comments, changed in place: every byte that is not ours stays.

What goes into an empty container touches its closing bracket, while the containers that we make close on a line of
their own. So a removal can tell which of them to take away again. An empty line follows what goes into a blank file.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

Place = Sequence[str | int]  # the keys and indexes that lead to a value

_STRING_OR_COMMENT = r'("(?>[^"\\]++|\\.)*+")|//[^\r\n]*+|/\*(?s:.*?)\*/|\A\ufeff'
_BETWEEN = r"[\s,:]*+"
_BLANK, _WAS_BLANK = "\ufeff \t\r\n", "}\n\n"
_decode = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    key: str | int
    start: int  # of its key, where it has one
    value_start: int
    end: int


def parsed(text: str) -> Any:
    """Raises `ValueError` or `RecursionError`."""
    return {} if is_blank(text) else json.loads(_bare(text))


def within_blank(text: str, blank: str) -> str:
    """A text that we have made, for a file that was there with nothing in it."""
    return blank + text.removesuffix("}\n") + _WAS_BLANK


def blank_around(text: str) -> str | None:
    """What `within_blank` was given, if this is its work."""
    return text.partition("{")[0] if text.endswith(_WAS_BLANK) else None


def is_blank(text: str) -> bool:
    return not text.strip(_BLANK)


def with_item(text: str, container: Place, key: str | None, value: Any) -> str:
    """With one more at the end of an object, or without a `key` of an array."""
    if is_blank(text):
        return _written(text, {key: value}, 0) + "\n"
    bare, depth = _bare(text), len(container) + 1
    outer = _located(bare, container)
    item = ("" if key is None else f"{json.dumps(key)}: ") + _written(text, value, depth)
    closer = outer.end - 1
    if not (items := _items(bare, outer)):
        return text[:closer] + item + text[closer:]
    last = items[-1].end
    line_end = re.search(r"\r?\n\s*\Z", text[last:closer])  # after any comments
    at = last + line_end.start() if line_end else last
    return f"{text[:last]},{text[last:at]}{_new_line(text, depth)}{item}{text[at:]}"


def with_value(text: str, place: Place, value: Any) -> str:
    item = _located(_bare(text), place)
    return text[: item.value_start] + _written(text, value, len(place)) + text[item.end :]


def without(text: str, place: Place) -> str:
    """Containers that were made for it go too, up to the whole text."""
    if not place:
        return ""
    bare = _bare(text)
    outer, item = _located(bare, place[:-1]), _located(bare, place)
    items = _items(bare, outer)
    if len(items) == 1:
        around = slice(outer.start, outer.end) if place[:-1] else slice(None)
        has_comments = text[around].lstrip(_BLANK) != bare[around].lstrip(_BLANK)
        if item.end == outer.end - 1 or has_comments:
            return text[: item.start] + text[item.end :]
        return without(text, place[:-1])
    line_start = re.search(r"\r?\n[ \t]*\Z", text[: item.start])
    start = line_start.start() if line_start and bare[item.end :].lstrip(" \t,")[:1] in "\r\n]}" else item.start
    if item == items[0]:
        comma = bare.index(",", item.end)
        return text[:start] + text[item.end : comma] + text[comma + 1 :]
    comma = bare.rindex(",", 0, item.start)
    return text[:comma] + text[comma + 1 : start] + text[item.end :]


@lru_cache(maxsize=1)  # an installer asks about the same text for each event
def _bare(text: str) -> str:
    """With spaces in the place of comments."""
    if not any(mark in text for mark in ("//", "/*", "\ufeff")):
        return text
    return re.sub(_STRING_OR_COMMENT, lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _located(bare: str, place: Place) -> _Item:
    start = _next(bare, 0)
    item = _Item(0, start, start, len(bare.rstrip()))
    for key in place:
        item = [each for each in _items(bare, item) if each.key == key][-1]  # of twins, the last counts
    return item


@lru_cache(maxsize=8)  # one change passes the same containers several times
def _items(bare: str, container: _Item) -> Sequence[_Item]:
    is_object, end = bare[container.value_start] == "{", container.value_start + 1
    items: list[_Item] = []
    while (start := _next(bare, end)) < container.end - 1:
        key, key_end = _decode(bare, start) if is_object else (len(items), start)
        value_start = _next(bare, key_end)
        end = _decode(bare, value_start)[1]
        items.append(_Item(key, start, value_start, end))
    return items


def _next(bare: str, position: int) -> int:
    between = re.compile(_BETWEEN).match(bare, position)
    return between.end() if between else position


def _written(text: str, value: Any, depth: int) -> str:
    return json.dumps(value, indent=_indent(text), ensure_ascii=False).replace("\n", _new_line(text, depth))


def _new_line(text: str, depth: int) -> str:
    return ("\r\n" if "\r\n" in text else "\n") + _indent(text) * depth


def _indent(text: str) -> str:
    found = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
    return found[0] if found else "  "
