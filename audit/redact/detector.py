"""What a detector of secrets is, and the pieces that its patterns are made of."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Protocol

MASK = "[REDACTED]"
MAX_JUDGED_BYTES = 200

Span = tuple[int, int]

# A quoted string, also inside another one. The group that matches is what the quotes hold.
QUOTED = r"""(?:\\{1,7}+"((?>[^"\\\n]++|\\++[^"\n])*+)\\++"|"((?>[^"\\\n]++|\\.)*+)"|'((?>[^'\n]++|'')*+)')"""
# What `cat -n`, the Read tool, `grep` and `diff` put before a line of a file.
GREP_PREFIX = r"(?=[\w@-]{0,80}+[./])[\w./@-]{1,200}?(?::\d++:|-\d++-|:|-(?=[ \t]))"
MARGIN = rf"(?:[ ]*+\d++(?:\t|→|:|-(?=[ \t]))|[+<>-]|{GREP_PREFIX})?"


class Guess(Span):
    """It may be a command instead. So it stays in a command line, and is not learnt."""


class Detector(Protocol):
    anchors: Sequence[str]  # where one of these stands, in any letter case, `examine` is called

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        """The secrets found, and how far the text is now examined: skipping that keeps the time linear."""


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """On first use, so that a hook without a worker compiles only what its text needs."""
    return re.compile(pattern.encode())


def fits(pattern: str, text: bytes) -> bool:
    """Only the start of a long text is judged, so that no pattern's backtracking can grow with it."""
    return compiled(pattern).fullmatch(text[:MAX_JUDGED_BYTES]) is not None


def line_before(data: bytes, at: int, max_bytes: int = MAX_JUDGED_BYTES) -> bytes:
    return data[max(0, at - max_bytes) : at].rpartition(b"\n")[2]


def encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # half of a cut emoji
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def masked(data: bytes, spans: Iterable[Span]) -> str:
    kept: list[bytes] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(data[position:start])
        position = max(position, end)
    return MASK.encode().join([*kept, data[position:]]).decode(errors="replace")
