"""What a detector of secrets is, and how it tells a secret from a reference to one."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Protocol

MASK = "[REDACTED]"

Span = tuple[int, int]


class Detector(Protocol):
    anchors: Sequence[str]  # where one of these stands, in any letter case, `examine` is called

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        """The secrets found, and how far the text is now examined: skipping that keeps the time linear."""


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """On first use, so that a hook without a worker compiles only what its text needs."""
    return re.compile(pattern.encode())


def quoted(max_chars: int = 4000) -> str:
    """A pattern for a quoted string, also inside another one; the group that matches is what the quotes hold."""
    return "|".join(
        (
            rf'\\"((?:[^"\\\n]|\\[^"\n]){{0,{max_chars}}}+)\\"',
            rf'"((?:[^"\\\n]|\\.){{0,{max_chars}}}+)"',
            rf"'((?:[^'\n]|''){{0,{max_chars}}}+)'",
        )
    )


_REFERENCE = r"""(?x)
    \\?\$ (?: [A-Z_][A-Z0-9_]* | [a-z_]+ | [a-z]+(?:[A-Z][a-z]+)+ | \d | env:\w+ | \{[^}]*\}+ | \(.* )
  | \$\{.* | \{\{.* | \{[\w.\[\]'"]*\} | <[\w -]+> | %\w+% | %(?:\(\w+\))?s | %env\(.* | `.* | \*+ | \.{3} | \?
  | \[REDACTED\]? |"""


def is_reference(value: bytes) -> bool:
    """A variable, a substitution or a placeholder gives nothing away, and says where the secret came from."""
    return compiled(_REFERENCE).fullmatch(value) is not None


def secret_of(match: re.Match[bytes]) -> list[Span]:
    """The last group that matched or else the whole match, unless it is a mere reference."""
    group = match.lastindex or 0
    return [] if is_reference(match[group]) else [match.span(group)]
