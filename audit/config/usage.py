"""`[budget]` and `[prices]`."""

from typing import Annotated

from msgspec import Meta

from audit.config.section import Section

Limit = Annotated[float, Meta(gt=0, lt=1e12)] | None
Rate = Annotated[float, Meta(ge=0, lt=1e12)] | None


class BudgetSettings(Section, frozen=True):
    session_usd: Limit = None
    day_usd: Limit = None


class Rates(Section, frozen=True):
    """US dollars for a million tokens, or for a thousand searches."""

    input: Rate = None
    output: Rate = None
    cache_write_5m: Rate = None
    cache_write_1h: Rate = None
    cache_read: Rate = None
    web_searches: Rate = None


class Price(Rates, frozen=True):
    fast: Rates = Rates()
