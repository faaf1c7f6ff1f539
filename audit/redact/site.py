"""A name that may announce a secret, and what its surroundings say about it."""

import re
from functools import cached_property

from audit.redact.detector import MARGIN, compiled, fits, line_before
from audit.redact.names import Secrecy
from audit.redact.values import is_harmless, is_reference, looks_like_password, looks_random

_NEIGHBOURHOOD_BYTES = 240
# A search is far quicker where each choice starts with a plain character, so each word's start is checked behind it.
_CODE_NEARBY = r"""(?mx) def(?<=\bdef)[ ]\w+\( | return(?<=\breturn)\b | self(?<=\bself)\. | this(?<=\bthis)(?:\.|->)
    | function(?<=\bfunction)\b | const(?<=\bconst)[ ] | import(?<=\bimport)[ ]
    | \) [ ]? [:;{] \r? $ | \( (?<=\w\() \r? $"""
_GREP_PREFIX = r"(?:[\w./-]++:(?:\d++:)?)?"
_START_OF_A_LINE = rf"{MARGIN}{_GREP_PREFIX}[ \t#;*-]*+[\w.]*+"
_DIRECTIVES = {"requirepass", "masterauth", "rootpw", "bindpw", "auth_pass", "wpa-psk", "insecure-password"}
_PASSWORD_ITSELF = ("password", "passwd", "passphrase", "_pass")
_SWITCHES = ("--no-", "--ask-", "--with-", "--show-", "--skip-", "--use-", "--reset-")


class Site:
    def __init__(self, name: str, secrecy: Secrecy, start: int, separator: re.Match[bytes]) -> None:
        self.data, self.name, self.secrecy, self.start = separator.string, name, secrecy, start
        self.form = separator.lastgroup
        self.separator = separator[0]
        self.value_start = separator.end()

    def value_matches(self, pattern: str) -> re.Match[bytes] | None:
        return compiled(pattern).match(self.data, self.value_start)

    def admits(self, value: bytes) -> bool:
        """The less a name says, the more the value itself must look like a secret."""
        if self.secrecy is Secrecy.IF_RANDOM:
            return looks_random(value)
        return self.secrecy is Secrecy.ALWAYS or looks_like_password(value)

    def is_harmless(self, value: bytes) -> bool:
        """People do choose a date, or what looks like a file's name, as their password."""
        is_set = self.name.lower().endswith(_PASSWORD_ITSELF) and not self.is_loosely_tied
        return is_reference(value) if is_set and value[:1].isalnum() else is_harmless(value)

    @cached_property
    def lead(self) -> bytes:
        """What stands before the name in its line."""
        return line_before(self.data, self.start)

    @property
    def starts_line(self) -> bool:
        return fits(_START_OF_A_LINE, self.lead)

    @property
    def is_loosely_tied(self) -> bool:
        """No sign of an assignment stands between name and value."""
        return self.form in ("blank", "cell", "sentence")

    @property
    def is_in_code(self) -> bool:
        around = max(0, self.start - _NEIGHBOURHOOD_BYTES), self.value_start + _NEIGHBOURHOOD_BYTES
        return compiled(_CODE_NEARBY).search(self.data, *around) is not None

    @property
    def is_password(self) -> bool:
        """People choose these, so a plain word may be one. Nobody chooses a token."""
        return any(map(self.name.lower().__contains__, ("passw", "passphrase", "kennwort", "psk")))

    @property
    def is_environment_variable(self) -> bool:
        return self.form == "tight" and self.name.isupper()

    @property
    def is_directive(self) -> bool:
        """Of a configuration file, and followed by its value after a mere blank."""
        return self.name in _DIRECTIVES

    @property
    def is_option(self) -> bool:
        return self.name.startswith("-") and self.lead[-1:] in b" \t\"'" and not self.name.startswith(_SWITCHES)
