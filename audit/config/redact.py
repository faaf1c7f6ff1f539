"""`[redact]`."""

from audit.config.section import BadValue, Section, check_pattern


class RedactSettings(Section, frozen=True):
    keys: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key in self.keys:
            if not any(map(str.isalnum, key)):
                raise BadValue("keys", f"{key!r} names no key; write a name such as `pin`")
        for pattern in self.patterns:
            check_pattern("patterns", pattern)
