"""List prices, and what a sum of tokens costs at them."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

import msgspec
from msgspec import Struct

from audit.config.usage import Price, Rates
from audit.system.home import Home
from audit.usage.price_list import Period, listed
from storage.disk import write_atomically
from storage.reader import Row


class _Tariff(NamedTuple):
    """US dollars for one of each; None where that is not known."""

    input: float | None
    output: float | None
    cache_write_5m: float | None
    cache_write_1h: float | None
    cache_read: float | None
    web_searches: float | None


_PER = dict.fromkeys(_Tariff._fields, 1_000_000) | {"web_searches": 1000}
_FALLBACKS = {"cache_write_5m": "input", "cache_write_1h": "cache_write_5m", "cache_read": "input"}


class _Cache(Struct):
    """`genai-prices` takes longer to import than a report takes, so its answers are kept until it is upgraded."""

    edition: str
    models: dict[str, list[Period]] = {}  # by speed and model


class Prices:
    def __init__(self, home: Home, overrides: Mapping[str, Price]) -> None:
        self._path, self._overrides = home.data / "prices.json", overrides
        self._cache = _Cache(_edition())
        self._tariff_on = cache(self._of_day)
        self._tariff_since = cache(self._of_period)
        with suppress(OSError, msgspec.DecodeError):
            kept = msgspec.json.decode(self._path.read_bytes(), type=_Cache)
            self._cache = kept if kept.edition == self._cache.edition else self._cache

    def cost(self, usage: Row) -> float | None:
        """Of summed tokens that share `model`, `speed`, `context_over` and the UTC `day`. None where unpriced."""
        tariff = self._tariff_on(usage["day"], usage["model"], usage["speed"], usage["context_over"])
        for_an_hour = usage["cache_write_1h_tokens"]
        amounts = (
            usage["input_tokens"],
            usage["output_tokens"],
            usage["cache_write_tokens"] - for_an_hour,
            for_an_hour,
            usage["cache_read_tokens"],
            usage["web_searches"],
        )
        cost = 0.0
        for amount, rate in zip(amounts, tariff, strict=True):
            if amount and rate is None:
                return None
            cost += amount * (rate or 0)
        return cost

    def look_up(self, models: Iterable[tuple[str, str]]) -> None:
        """Have the prices of these models, each with its speed, at hand for the next report or rule."""
        for model, speed in models:
            self._periods(model, speed)

    def _of_day(self, day: str, model: str, speed: str, context_over: int) -> _Tariff:
        since = max((period.since for period in self._periods(model, speed) if period.since <= day), default="")
        return self._tariff_since(model, speed, since, context_over)

    def _of_period(self, model: str, speed: str, since: str, context_over: int) -> _Tariff:
        listed_tiers = dict(self._periods(model, speed)).get(since, {})
        rates = {
            name: max(each for each in tiers if each[0] <= context_over)[1] for name, tiers in listed_tiers.items()
        }
        if own := self._override(model):
            rates |= _given(own) | (_given(own.fast) if speed == "fast" else {})
        for name, fallback in _FALLBACKS.items():
            if name not in rates and fallback in rates:
                rates[name] = rates[fallback]
        if rates:
            rates.setdefault("web_searches", 0)
        return _Tariff(*(rates[name] / per if name in rates else None for name, per in _PER.items()))

    def _override(self, model: str) -> Price | None:
        """A name also stands for its dated releases."""
        name, _, date = model.rpartition("-")
        return self._overrides.get(model) or (self._overrides.get(name) if len(date) == 8 and date.isdigit() else None)

    def _periods(self, model: str, speed: str) -> list[Period]:
        key = f"{speed} {model}"
        if key not in self._cache.models:
            self._cache.models[key] = listed(model, speed)
            with suppress(OSError):
                write_atomically(self._path, msgspec.json.encode(self._cache))
        return self._cache.models[key]


def _given(rates: Rates) -> dict[str, float]:
    return {name: rate for name in _PER if (rate := getattr(rates, name)) is not None}


@cache
def _edition() -> str:
    specs = find_spec("genai_prices"), find_spec("audit.usage.price_list")
    return " ".join(
        f"{(status := os.stat(spec.origin)).st_ino}:{status.st_mtime_ns}" for spec in specs if spec and spec.origin
    )
