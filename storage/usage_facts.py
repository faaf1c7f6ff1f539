"""The fact `reading`: what a stretch of a transcript says about usage. A field with its default value is left out.

It holds what the transcript said, not what follows from that, so that a better fold can count old events anew.
"""

from typing import Literal

from msgspec import Struct

# What was taken from a file: its usage, everything since the install, or everything.
Extent = Literal["usage", "recent", "all"]


class Tokens(Struct, omit_defaults=True):
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of `cache_write` that is kept for an hour, not for five minutes
    cache_read: int = 0
    web_searches: int = 0

    def counts(self) -> tuple[int, ...]:
        return self.input, self.output, self.cache_write, self.cache_write_1h, self.cache_read, self.web_searches

    def size(self) -> int:
        return sum(self.counts()) - self.cache_write_1h


class Response(Tokens, kw_only=True, omit_defaults=True):
    id: str  # equal wherever the same response is written again
    time_us: int
    model: str
    kind: Literal["response", "advisor", "remainder"] = "response"
    speed: str = "standard"
    is_partial: bool = False  # its output is only a lower bound
    agent: str | None = None
    session: str | None = None  # where a fork's copy names the session that it came from


class Total(Struct, omit_defaults=True):
    """The client's own running total for a session, with its subagents, its compactions and what a fork inherited."""

    time_us: int
    models: dict[str, Tokens]
    started_ms: int | None = None  # a fork inherits this too


class Position(Struct):
    """Where the next read of a file goes on."""

    file: str  # a hash of its path
    scope: Extent
    offset: int
    mark: int  # the CRC-32 of the last bytes before `offset`, which tells a rewritten file from a grown one
    modified_us: int


class Reading(Struct, omit_defaults=True):
    responses: list[Response] = []
    totals: list[Total] = []
    recorded_prompts: list[str] = []  # what a hook had recorded: prompts, and calls that it knew by another id
    skipped_lines: int = 0
    position: Position | None = None
    unknown_lines: int = 0
