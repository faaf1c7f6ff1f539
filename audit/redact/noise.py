"""Finding secrets through what a program has put into the middle of them."""

from bisect import bisect
from collections.abc import Callable, Iterable
from itertools import accumulate

from audit.redact.detector import Span, compiled

Find = Callable[[bytes], Iterable[Span]]

SHORTEST_WRAPPED = 61  # a full line with its end

_COLOUR = r"(\x1b\[[\d;]{0,40}+[mK])"
_FULL_LINE_OF_BASE64 = r"\n(?<=[\w+/-]{59}[\w+/\r-]\n)"
_WRAP = r"(\r?\n[ \t]*+)"


def through_colours(find: Find, data: bytes) -> list[Span]:
    """Colour codes may stand between a name and its value, or inside a token."""
    return _through(_COLOUR, find, data) if b"\x1b" in data else list(find(data))


def through_wraps(find: Find, data: bytes) -> list[Span]:
    """Base64 is wrapped wherever a line is full, also in the middle of a value."""
    is_wrapped = compiled(_FULL_LINE_OF_BASE64).search(data)
    return [*find(data), *(_through(_WRAP, find, data) if is_wrapped else ())]


def _through(noise: str, find: Find, data: bytes) -> list[Span]:
    """What is found once the noise is taken out, by its place in the text as it is."""
    pieces = compiled(noise).split(data)
    texts, codes = pieces[::2], pieces[1::2]
    ends = list(accumulate(map(len, texts)))
    skipped = list(accumulate(map(len, codes), initial=0))
    return [
        (start + skipped[bisect(ends, start)], end + skipped[bisect(ends, end - 1)])
        for start, end in find(b"".join(texts))
        if start < end
    ]
