"""The rule `budget`: a warning near a limit, and a question past it."""

from collections.abc import Iterator
from datetime import datetime

from audit.model.verdict import Verdict
from audit.reports.statistics import usage_in_all
from audit.rules.context import Context
from audit.system.times import parse_time
from audit.usage.prices import Prices
from storage.clock import microseconds, timestamp
from storage.filters import Filters
from storage.reads import verdicts
from storage.reads.history import History

_WARNING_SHARE = 0.8


def check(context: Context) -> Iterator[Verdict]:
    limits, session, today = context.config.budget, context.call.session, parse_time("today")
    budgets = (
        ("This session has", "session_usd", limits.session_usd if session else None, Filters(session=session)),
        ("Today's sessions have", "day_usd", limits.day_usd, Filters(since=today)),
    )
    prices = Prices(context.home, context.config.prices)
    unpriced: dict[str, None] = {}
    for spender, key, limit, filters in budgets:
        if limit is None:
            continue
        usage = usage_in_all(History(context.reader()), filters, prices)
        unpriced |= dict.fromkeys(usage["unpriced_models"])
        cost = usage["cost_usd"] or 0
        state = f"{spender} cost about ${cost:,.2f} at list prices, {cost / limit:.0%} of the budget of ${limit:,.2f}."
        if cost > limit:
            remedy = f"Go on only if the user agrees; raising `[budget] {key}` in config.toml ends these questions."
            yield Verdict("ask", "budget", f"{state} {remedy}", "budget")
        elif cost >= limit * _WARNING_SHARE and not _has_warned(context, key, today):
            warning = f"{state} Past `[budget] {key}` every call needs the user's consent, so finish what matters most."
            yield Verdict("warn", "budget", warning, "budget")
            yield Verdict("warn", "budget", state, "budget", for_user=True)
    if unpriced and not _has_warned(context, "[prices]", today):
        gap = f"The budget cannot count the unpriced {', '.join(unpriced)}; add it to `[prices]` in config.toml."
        yield Verdict("warn", "budget", gap, "budget", for_user=True)


def _has_warned(context: Context, topic: str, today: datetime) -> bool:
    """A session gets each warning once a day."""
    return verdicts.has_warned(context.reader(), context.call.session, "budget", topic, timestamp(microseconds(today)))
