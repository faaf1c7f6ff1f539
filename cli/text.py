"""Recorded text, made harmless and readable."""

import itertools
from collections.abc import Collection, Sequence
from datetime import tzinfo

from storage.clock import parse_timestamp

_SHORTEST_ID = 8
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}
_ESCAPES_BUT_LAYOUT = {code: escape for code, escape in _ESCAPES.items() if chr(code) not in "\n\t"}


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Whatever could steer a terminal, or reorder what it shows, is spelled out."""
    if text.isprintable():
        return text
    return text.translate(_ESCAPES_BUT_LAYOUT if keep_lines else _ESCAPES)


def width_of(text: str) -> int:
    """Of printable text, in a terminal's cells."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def local_time(timestamp: str, zone: tzinfo | None = None) -> str:
    return parse_timestamp(timestamp).astimezone(zone).strftime("%Y-%m-%d %H:%M:%S")


def duration(ms: float | None) -> str:
    if ms is None:
        return ""
    for limit, unit, size in ((1000, "ms", 1), (120_000, "s", 1000), (7_200_000, "min", 60_000)):
        if ms < limit:
            return f"{ms:.0f} ms" if size == 1 else f"{ms / size:.1f} {unit}"
    return f"{ms / 3_600_000:,.1f} h"


def telling_length(ids: Collection[str]) -> int:
    """How much of each id tells them all apart."""
    sizes = itertools.count(_SHORTEST_ID)
    return next(size for size in sizes if len({id[:size] for id in ids}) == len(set(ids)))


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def abridged(names: Sequence[object], most: int) -> str:
    shown = ", ".join(map(str, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
