"""What a search means: each term stands somewhere in a row's text, in any letter case."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import msgspec

from storage.call_facts import ENVELOPE
from storage.filters import Condition
from storage.reader import Row

_TERM = re.compile(r'(?<!\S)"([^"]+)"(?!\S)|(\S+)')
_MAX_LIKE_CONDITIONS = 8
_EXCERPT_CHARS, _CHARS_BEFORE_TERM = 120, 10


class Query:
    """Terms are words, or phrases in double quotes. No other character has a meaning."""

    def __init__(self, text: str) -> None:
        found = (phrase or word for phrase, word in _TERM.findall(folded(text)))
        self.terms = list(dict.fromkeys(found))

    def matches(self, row: Row) -> bool:
        text = folded(text_of(row["request"], row["response"]))
        return all(term in text for term in self.terms)

    def excerpt(self, row: Row, unless_in: str = "") -> str:
        """The line in which a term stands, from shortly before it."""
        term = max((term for term in self.terms if term not in folded(unless_in)), key=len, default=None)
        lines = text_of(row["request"], row["response"]).split("\n")
        if not (line := term and next((line for line in lines if term in folded(line)), None)):
            return ""
        at = folded(line).index(term)
        earliest = max(0, at - _CHARS_BEFORE_TERM)
        start = earliest and max(earliest, line.find(" ", earliest, at) + 1)
        shown = " ".join(line[start : start + _EXCERPT_CHARS].split())
        return f"…{shown}" if line[:start].strip() else shown

    def portable_condition(self) -> Condition:
        """SQL that every matching row meets, for a source without an index.

        It asks only for runs of ASCII, which no JSON escape or collation changes. `ss` may be `ß`, and `i` `İ`.
        """
        runs = {run for term in self.terms for run in re.findall(r"[a-z0-9]+", re.sub("ss+", " ", term))}
        longest = sorted(runs, key=len, reverse=True)[:_MAX_LIKE_CONDITIONS]
        parameters = {f"run{at}": f"%{run[:200]}%".replace("i", "_") for at, run in enumerate(longest)}
        conditions = (f"(LOWER(request) LIKE :{name} OR LOWER(response) LIKE :{name})" for name in parameters)
        return " AND ".join(conditions) or "1 = 1", parameters


def folded(text: str) -> str:
    """One spelling for every letter case, and for the composed and decomposed forms of a letter."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.encode(errors="replace").decode().casefold()).replace("i\u0307", "i")
    return text.lower().replace("\0", " ")


def text_of(*columns: str | bytes | None) -> str:
    """The values in `request` or `response`, without the JSON around them."""
    texts: list[str] = []
    _collect([_decoded(column) for column in columns if column], texts)
    return "\n".join(texts)


def _decoded(column: str | bytes) -> Any:
    try:
        value = msgspec.json.decode(column)
    except (ValueError, RecursionError):  # an old script's row
        return column
    return [item for name, item in value.items() if name not in ENVELOPE] if isinstance(value, dict) else value


def _collect(values: Iterable[Any], texts: list[str]) -> None:
    for value in values:
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, dict):
            _collect(value.values(), texts)
        elif isinstance(value, list):
            _collect(value, texts)
        elif value is not None and not isinstance(value, bool):
            texts.append(str(value))
