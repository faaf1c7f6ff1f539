"""The parameters of an address. They have the names and meanings of the options of `audit log`."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import get_args

from audit.app.listing import Listing
from audit.app.paging import Cursor
from cli.filters import Decision
from cli.options import BadValue, filters_of, zone_of
from storage.call_facts import Status
from storage.filters import Filters

WHO_AND_WHEN = ("project", "assistant", "host", "user", "session", "since", "until")
FILTERS = ("tool", "status", "verdict", "rule", "target", "model", *WHO_AND_WHEN)
CHOICES = {"status": get_args(Status), "verdict": get_args(Decision)}

_MOST_ROWS = 1000


class Parameters:
    def __init__(self, given: Mapping[str, str], zone: tzinfo | None) -> None:
        self.given = {name: value.strip() for name, value in given.items() if value.strip() and name != "token"}
        self.zone = zone_of(self.given.get("tz")) or zone

    def kept(self, *names: str) -> dict[str, str]:
        return {name: self.given[name] for name in (*names, "tz") if name in self.given}

    def number(self, name: str, most: int = 2**62) -> int | None:
        if (text := self.given.get(name)) is None:
            return None
        if not (text.isascii() and text.isdecimal() and len(text) < 20 and int(text) <= most):
            raise BadValue(f"{name} takes a whole number up to {most:,}, not {text!r}")
        return int(text)

    def choice(self, name: str, choices: tuple[str, ...]) -> str | None:
        if (value := self.given.get(name)) not in (None, *choices):
            raise BadValue(f"{name} takes one of {', '.join(choices)}, not {value!r}")
        return value

    def span(self, size: int) -> slice:
        """Of a list that is paged by position."""
        skip = self.number("skip", 10**9) or 0
        return slice(skip, skip + size)

    def cursor(self) -> Cursor:
        return Cursor(self.number("before"), self.number("start"))

    def filters(self, *further: str) -> Filters:
        return filters_of(self.zone, **{name: self.given.get(name) for name in (*WHO_AND_WHEN, *further)})

    def listing(self, limit: int) -> Listing:
        for name, choices in CHOICES.items():
            self.choice(name, choices)
        narrowing = (self.given.get(name) for name in ("target", "rule", "verdict", "model"))
        return Listing(self.filters("tool", "status"), self.number("limit", _MOST_ROWS) or limit, *narrowing)
