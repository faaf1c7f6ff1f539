"""The rule `budget`: a warning near a limit, and a question past it."""

from collections.abc import Iterator
from datetime import datetime

from audit.hook.context import Hook
from audit.reports.statistics import usage_in_all
from audit.rules.model import Verdict
from audit.times import parse_time
from audit.usage.prices import Prices
from storage.clock import microseconds, timestamp
from storage.listing import Filters

_WARNING_SHARE = 0.8


def check(hook: Hook) -> Iterator[Verdict]:
    limits, session, today = hook.config.budget, hook.message.session, parse_time("today")
    budgets = (
        ("This session has", "session_usd", limits.session_usd if session else None, Filters(session=session)),
        ("Today's sessions have", "day_usd", limits.day_usd, Filters(since=today)),
    )
    prices = Prices(hook.home, hook.config.prices)
    for spender, key, limit, filters in budgets:
        if limit is None:
            continue
        usage = usage_in_all(hook.reader(), filters, prices)
        if (unpriced := usage["unpriced_models"]) and not _has_warned(hook, "[prices]", today):
            gap = f"The budget cannot count the unpriced {', '.join(unpriced)}; add it to `[prices]` in config.toml."
            yield Verdict("warn", "budget", gap, "budget", for_user=True)
        cost = usage["cost_usd"] or 0
        state = f"{spender} cost about ${cost:,.2f} at list prices, {cost / limit:.0%} of the budget of ${limit:,.2f}."
        if cost > limit:
            remedy = f"Go on only if the user agrees; raising `[budget] {key}` in config.toml ends these questions."
            yield Verdict("ask", "budget", f"{state} {remedy}", "budget")
        elif cost >= limit * _WARNING_SHARE and not _has_warned(hook, key, today):
            warning = f"{state} Past `[budget] {key}` every call needs the user's consent, so finish what matters most."
            yield Verdict("warn", "budget", warning, "budget")
            yield Verdict("warn", "budget", state, "budget", for_user=True)


def _has_warned(hook: Hook, topic: str, today: datetime) -> bool:
    """A session gets each warning once a day."""
    sql = """SELECT 1 FROM verdicts JOIN contents ON digest = reason_digest
        WHERE session_id IS ? AND rule = 'budget' AND decision = 'warn' AND timestamp >= ?
        AND INSTR(CAST(data AS TEXT), ?)"""
    return bool(hook.reader().first(sql, (hook.message.session, timestamp(microseconds(today)), topic)))
