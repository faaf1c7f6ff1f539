"""Users' regular expressions."""

from functools import cache
from typing import Any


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
