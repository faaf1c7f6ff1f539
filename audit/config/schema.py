"""The whole of `config.toml`. Each subject defines its own sections."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import field

from audit.config.section import Section
from audit.redact.settings import RedactSettings
from audit.rules.settings import RuleSettings
from audit.server.settings import ServerSettings

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor
    from audit.rules.policy import Policy

WRITTEN = "(written)"


class Config(Section, frozen=True, dict=True):
    redact: RedactSettings = RedactSettings()
    rules: RuleSettings = RuleSettings()
    server: ServerSettings = ServerSettings()

    written: frozenset[str] = field(default=frozenset(), name=WRITTEN)  # the sections that the file has

    @cached_property
    def redactor(self) -> "Redactor":
        from audit.redact.redactor import Redactor

        return Redactor(self.redact)

    @cached_property
    def policy(self) -> "Policy":
        from audit.rules.policy import Policy

        return Policy(self)
