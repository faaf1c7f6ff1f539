"""A diff's lines for a page, with the changed part of a replaced line marked."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from audit.files.excerpts import shared_start

_KINDS = {"+": "added", "-": "removed", "@": "hunk", "\\": "hunk"}


class Line(NamedTuple):
    kind: str
    start: str
    changed: str = ""
    end: str = ""


def marked(lines: list[str]) -> Iterator[Line]:
    for _, group in groupby((line.removesuffix("\r") for line in lines), key=lambda line: line[:1] in ("+", "-")):
        run = list(group)
        removed, added = ([line for line in run if line[:1] == mark] for mark in "-+")
        if removed and len(removed) == len(added) and run == removed + added:
            yield from map(_against, run, added + removed)
        else:
            yield from (Line(_KINDS.get(line[:1], "same"), line) for line in run)


def _against(line: str, other: str) -> Line:
    start = 1 + shared_start(line[1:], other[1:])
    end = len(line) - shared_start(line[start:][::-1], other[start:][::-1])
    if start == 1 and end == len(line):
        return Line(_KINDS[line[0]], line)
    return Line(_KINDS[line[0]], line[:start], line[start:end], line[end:])
