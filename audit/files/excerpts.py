"""The part of a diff that fits. Whatever is left out is counted."""

from collections.abc import Iterator, Sequence
from itertools import groupby

_MOST_CHARS, _CHARS_BEFORE_CHANGE, _MOST_PARTNERS = 500, 80, 50


def excerpt(lines: list[str], room: int, command: str) -> tuple[list[str], str | None]:
    """With a note on the rest, which `command` shows."""
    shown = [_around_its_change(line, partners) for line, partners in _with_partners(lines, room)]
    if rest := len(lines) - len(shown):
        return shown, f"{rest:,} more line{'s' if rest > 1 else ''}: {command}"
    return shown, None if shown == lines else f"long lines are cut: {command}"


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many items both begin with."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(one), len(other)))


def _with_partners(lines: list[str], room: int) -> Iterator[tuple[str, list[str]]]:
    """The first lines, each with those that it may have replaced or been replaced by."""
    for _, group in groupby(lines, key=lambda line: line[:1] in ("+", "-", "\\")):
        run = list(group)
        removed, added = ([line for line in run if line[:1] == mark] for mark in "-+")
        for line in run[:room]:
            yield line, {"-": added, "+": removed}.get(line[:1], [])[:_MOST_PARTNERS]
        if (room := room - len(run)) <= 0:
            return


def _around_its_change(line: str, partners: list[str]) -> str:
    mark, text = line[:1], line[1:]
    if len(text) <= _MOST_CHARS:
        return line
    change = max((shared_start(text, partner[1:]) for partner in partners), default=0)
    start = change - _CHARS_BEFORE_CHANGE if change > _MOST_CHARS - _CHARS_BEFORE_CHANGE else 0
    end = start + _MOST_CHARS
    return f"{mark}{_gap(start)}{text[start:end]}{_gap(len(text) - end)}"


def _gap(chars: int) -> str:
    return f"[… {chars:,} characters …]" if chars > 0 else ""
