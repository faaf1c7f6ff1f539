"""What a page quotes from a prompt or call. Whatever is left out is counted."""

import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from cli.calls import gist, input_that_ran, rewritten_input, summary
from cli.columns import plain
from cli.text import printable
from storage.call_facts import unwrapped
from storage.reader import Row
from storage.search import Query, folded, text_of

_MOST_CHARS, _MOST_FIELD_CHARS = 1500, 300
_MOST_HITS, _CHARS_AROUND_HIT = 3, 100
_SHOWN_BY_THE_DIFF = ("content", "old_string", "new_string", "edits")


class Hits(NamedTuple):
    lines: list[Markup]
    more: int


def said(row: Row) -> str:
    """A prompt or command with its lines; for other tools, the gist. Without one, the fields say it all."""
    if text := gist(row):
        return _cut(text)
    return "" if fields(row) else summary(row)


def fields(row: Row, has_diff: bool = False) -> list[tuple[str, str]]:
    """Those of a tool's input that the gist leaves out."""
    given, shown = input_that_ran(row), gist(row)
    if not isinstance(given, dict):
        return []
    return [
        (name, _cut(plain(value), _MOST_FIELD_CHARS))
        for name, value in given.items()
        if value != shown and not (has_diff and name in _SHOWN_BY_THE_DIFF)
    ]


def replaced(row: Row) -> str:
    """What the assistant had asked for, where a rule rewrote it."""
    asked: Row = row | {"verdicts": []}
    return _cut(gist(asked) or summary(asked)) if rewritten_input(row) else ""


def answer(row: Row) -> str:
    """Where it tells the story: the reply to a prompt, and why a call failed."""
    is_telling = not row["tool_name"] or row["status"] in ("failed", "rejected")
    return _cut(text_of(row["response"])) if is_telling else ""


def stored_fields(stored: str | None) -> list[tuple[str, str]]:
    """All of a request or response, each value under its path."""
    return flattened(unwrapped(stored))


def flattened(value: Any) -> list[tuple[str, str]]:
    return [(path, text.replace("\r\n", "\n")) for path, text in _leaves(value, "") if text]


def hits(row: Row, query: Query) -> Hits:
    """The lines in which a term stands, but for a short one that is the row's summary."""
    lines = text_of(row["request"], row["response"]).split("\n")
    shown = summary(row)
    others = (line for line in dict.fromkeys(lines) if line != shown or len(line) > _CHARS_AROUND_HIT)
    found = [line for line in others if any(term in folded(line) for term in query.terms)]
    return Hits(
        [with_terms_marked(_around_hit(line, query), query) for line in found[:_MOST_HITS]], len(found[_MOST_HITS:])
    )


def with_terms_marked(text: str, query: Query) -> Markup:
    terms = "|".join(map(re.escape, sorted(query.terms, key=len, reverse=True)))
    parts = map(printable, re.split(f"({terms})", text, flags=re.IGNORECASE))
    return Markup().join(Markup("<mark>{}</mark>").format(part) if at % 2 else part for at, part in enumerate(parts))


def with_code(sentence: str | None) -> Markup:
    """What stands in backticks is set as code."""
    text = escape(printable(sentence or "", keep_lines=True))
    return Markup(re.sub("`([^`\n]+)`", r"<code>\1</code>", str(text)))


def for_shell(word: str) -> str:
    return shlex.quote(word)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for at, item in enumerate(value):
            yield from _leaves(item, f"{path}[{at}]")
    else:
        yield path, "\n".join(map(plain, value)) if isinstance(value, list) else plain(value)


def _around_hit(line: str, query: Query) -> str:
    first = min(at for term in query.terms if (at := folded(line).find(term)) >= 0)
    start, end = max(0, first - _CHARS_AROUND_HIT), first + max(map(len, query.terms)) + 2 * _CHARS_AROUND_HIT
    opening = "…" if start else ""
    closing = "…" if line[end:] else ""
    return f"{opening}{line[start:end].strip().expandtabs(2)}{closing}"


def _cut(text: str, most: int = _MOST_CHARS) -> str:
    text = text.replace("\r\n", "\n").strip()
    return text if len(text) <= most else f"{text[:most]} [… {len(text) - most:,} more characters]"
