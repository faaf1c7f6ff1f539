"""Asking `genai-prices`, offline, what a model costs."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

_NAMES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_write_5m": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "cache_read": "cache_read_mtok",
    "web_searches": "web_searches_kcount",
}
_PROVIDERS = {"anthropic.": "aws", "/": "openrouter"}  # by what stands in the name of their models


class Period(NamedTuple):
    since: str  # a UTC day
    tiers: dict[str, list[tuple[int, float]]]  # for each rate: above which size of a request which price holds


def listed(model: str, speed: str) -> list[Period]:
    """Empty for an unknown model."""
    return next(filter(None, (_periods(name, speed) for name in _names(model))), [])


def _names(model: str) -> Iterator[str]:
    """A gateway puts its route before the maker's name, and Vertex writes `@` before the date."""
    name = model.partition("[")[0]
    yield name
    own = name.rpartition("/")[2]
    yield from (own.replace("@", "-"), own.partition("@")[0])


def _periods(name: str, speed: str) -> list[Period]:
    from genai_prices.data_snapshot import get_snapshot

    provider = next((provider for mark, provider in _PROVIDERS.items() if mark in name), None)
    with suppress(LookupError):
        _, info = get_snapshot().find_provider_model(name, None, provider, None)
        conditions = (*(info.prices if isinstance(info.prices, list) else ()), *(info.price_variants or ()))
        days = {getattr(each.constraint, "start_date", date.min) for each in conditions} | {date.min}
        prices = {day: info.get_prices(datetime.combine(day, time(12), UTC), {"speed": speed}) for day in days}
        return [Period(day.isoformat(), _tiers(price)) for day, price in prices.items()]
    return []


def _tiers(price: Any) -> dict[str, list[tuple[int, float]]]:
    rates = {name: rate for name, theirs in _NAMES.items() if (rate := getattr(price, theirs, None)) is not None}
    return {
        name: [
            (0, float(getattr(rate, "base", rate))),
            *((tier.start, float(tier.price)) for tier in getattr(rate, "tiers", ())),
        ]
        for name, rate in rates.items()
    }
