"""What the sections of `config.toml` are built from."""

from collections.abc import Iterable

from msgspec import Struct

from audit.model.patterns import linear_pattern


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of `config.toml`. Checks that go beyond types raise `BadValue` in `__post_init__`."""


class BadValue(ValueError):
    """Names the key inside its section, so that the message can point at its line."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"`{key}`: {problem}")


def check_pattern(key: str, pattern: str) -> None:
    try:
        linear_pattern(pattern)
    except ValueError as cause:
        raise BadValue(key, f"{cause}; write an RE2 expression, without look-around or backreferences") from cause


def suggestion(given: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(given, names, n=1, cutoff=0.5)
    return f"did you mean `{close[0]}`?" if close else f"the choices are {', '.join(names)}"
