"""Unified diffs, in time that grows with the size of the files and not with its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_CONTEXT = 3
MAX_PAIRS = 250_000  # of lines, for difflib to compare between two anchors


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def hunks(old: str, new: str) -> Iterator[str]:
    """The lines of a unified diff below its two file names, without their line feeds."""
    before, after = _lines(old), _lines(new)
    for group in _Matcher(before, after).get_grouped_opcodes(_CONTEXT):
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@"
        for tag, start, end, new_start, new_end in group:
            yield from _marked(" " if tag == "equal" else "-", before[start:end])
            yield from _marked("+", () if tag == "equal" else after[new_start:new_end])


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    return [*lines, last] if last else lines


def _marked(mark: str, lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def _span(start: int, end: int) -> str:
    if end == start:
        return f"{start},0"
    return f"{start + 1}" if end - start == 1 else f"{start + 1},{end - start}"


class _Matcher(SequenceMatcher[str]):
    """Patience diff: lines that occur once on each side are anchors, and difflib only fills the gaps."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for at, new_at in self._pairs():
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (at, new_at):
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(at, new_at, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]

    def _pairs(self) -> Iterator[tuple[int, int]]:
        start = new_start = 0
        for end, new_end in [*_anchors(self._old, self._new), (len(self._old), len(self._new))]:
            if end > start and new_end > new_start:
                gap = _pairs_in_gap(self._old[start:end], self._new[new_start:new_end])
                yield from ((start + at, new_start + new_at) for at, new_at in gap)
            if end < len(self._old):
                yield end, new_end
            start, new_start = end + 1, new_end + 1


def _pairs_in_gap(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    if len(old) * len(new) <= MAX_PAIRS:
        for at, new_at, size in SequenceMatcher(None, old, new).get_matching_blocks():
            yield from zip(range(at, at + size), range(new_at, new_at + size), strict=True)
        return
    shorter, growth = min(len(old), len(new)), len(new) - len(old)
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    yield from ((at, at) for at in range(head))
    yield from ((at, at + growth) for at in range(len(old) - shorter + head, len(old)) if old[at] == new[at + growth])


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run of unique lines that stand in the same order on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    origin = {places[line]: at for at, line in enumerate(old) if line in places}
    for place in origin:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        previous[place] = ends[length - 1] if length else None
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append((origin[last], last))
        last = previous[last]
    return run[::-1]
