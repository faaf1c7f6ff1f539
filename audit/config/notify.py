"""`[[notify]]` and `[retention]`."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from audit.config.section import BadValue, Section

Topic = Literal["deny", "ask", "budget", "rules"]


class Receiver(Section, frozen=True):
    url: str
    on: tuple[Topic, ...] = ()  # beside denials

    def __post_init__(self) -> None:
        if not self.variable and "://" not in self.url:
            raise BadValue("url", 'write an Apprise URL such as "ntfys://ntfy.sh/topic", or "$NAME" for one in .env')

    @property
    def variable(self) -> str | None:
        found = re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", self.url.strip())
        return found and (found[1] or found[2])


class RetentionSettings(Section, frozen=True):
    days: Annotated[float, Meta(gt=0, le=36_500)] | None = None
