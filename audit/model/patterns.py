"""Regular expressions: the users', and ours that are compiled late."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any


class LazyPattern:
    """Compiled at its first use, and from then on as quick as any."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    @cached_property
    def match(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self._pattern).match

    @cached_property
    def search(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(self._pattern).search

    @cached_property
    def fullmatch(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(self._pattern).fullmatch


@cache
def linear_pattern(pattern: str) -> Any:
    """Compiled with RE2, which no pattern and no text can make backtrack. Raises `ValueError`."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from error


def encodable(text: str) -> str:
    """RE2 refuses the half of an emoji."""
    return text.encode(errors="replace").decode()
