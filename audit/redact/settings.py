"""`[redact]`."""

from functools import cache
from typing import Any

from audit.config.section import BadValue, Section


class RedactSettings(Section, frozen=True):
    keys: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key in self.keys:
            if not any(map(str.isalnum, key)):
                raise BadValue("keys", f"{key!r} names no key; write a name such as `pin`")
        for pattern in self.patterns:
            linear_pattern(pattern, "patterns")


@cache
def linear_pattern(pattern: str, key: str) -> Any:
    """Compile a user's regular expression with RE2, which no pattern and no text can make backtrack."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise BadValue(key, f"{cause}; write an RE2 expression, without look-around or backreferences") from error
