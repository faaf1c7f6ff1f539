"""`[rules]`."""

from typing import Literal

from audit.config.section import Section


class RuleSettings(Section, frozen=True):
    enable: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()
    mode: Literal["enforce", "observe"] = "enforce"
    ask: Literal["ask", "deny", "warn"] = "ask"
