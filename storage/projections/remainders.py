"""The usage that only the client's running totals show, such as a compaction's.

A fork starts from its parent's total, and both may go on. So sessions are summed as a family: each total adds what
it has over the one before it, and the family's responses are taken off. The result does not depend on the order in
which the files are read.
"""

from collections import Counter
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

import msgspec

from storage.clock import timestamp
from storage.usage_facts import Response, Tokens

Counts = Counter[tuple[str, str]]  # by model and field of `Tokens`

# Of the cache writes, the totals do not reliably say how long they are kept.
_FIELDS = ("input", "output", "cache_write", "cache_read", "web_searches")
_END_OF_TIME, _INCLUSIVE = "9999", "~"  # they sort after any time, and after any digit

_FAMILY = """WITH RECURSIVE family(id) AS (
    SELECT ? UNION SELECT relative_id FROM family JOIN forks ON session_id = family.id
    UNION SELECT theirs.session_id FROM family JOIN session_totals ours ON ours.session_id = family.id
        JOIN session_totals theirs ON theirs.started_ms = ours.started_ms) SELECT id FROM family"""
_RELATIVES = "SELECT relative_id, shared_until FROM forks WHERE session_id = ?"
_TOTALS = "SELECT time_us, session_id, started_ms, models FROM session_totals WHERE session_id = ? ORDER BY rowid"
_NEXT_RESPONSE = """SELECT MIN(timestamp) FROM token_usage
    WHERE session_id = ? AND timestamp > ? AND agent_id IS NULL AND kind = 'response'"""
_RESPONSES = """SELECT model, SUM(input_tokens), SUM(output_tokens), SUM(cache_write_tokens), SUM(cache_read_tokens),
    SUM(web_searches) FROM token_usage
    WHERE session_id = ? AND timestamp >= ? AND timestamp < ? AND kind != 'remainder' GROUP BY model"""


class _Total(NamedTuple):
    time_us: int
    session: str
    started_ms: int | None
    counts: Counts


def remainders(db: Connection, session: str) -> Iterator[Response]:
    """For each total of the session's family and each of its models, what it adds to the responses."""
    family = [id for (id,) in db.execute(_FAMILY, (session,))]
    stored = (row for id in family for row in db.execute(_TOTALS, (id,)))
    totals = [_Total(time_us, id, started_ms, _counts(models)) for time_us, id, started_ms, models in stored]
    totals.sort(key=lambda total: (total.time_us, total.counts.total(), total.session))
    if not totals:
        return
    unexplained = list(_unexplained(db, family, totals))
    for at in reversed(range(len(totals) - 1)):  # what a later total explains was no remainder
        unexplained[at] &= unexplained[at + 1]
    for total, now, before in zip(totals, unexplained, [Counter(), *unexplained], strict=False):
        for model in sorted({model for model, _ in total.counts}):
            counts = {field: now[model, field] - before[model, field] for field in _FIELDS}
            id = f"{total.session}:{total.time_us}:{total.counts.total()}:{model}"
            fields = {"id": id, "time_us": total.time_us, "model": model, "session": total.session}
            yield msgspec.convert({"kind": "remainder", **fields, **counts}, Response)


def _unexplained(db: Connection, family: list[str], totals: list[_Total]) -> Iterator[Counts]:
    """After each total, all that the family has used so far beyond its responses."""
    balance: Counts = Counter()
    counted_until = dict.fromkeys(family, "")

    def take_off(session: str, until: str) -> None:
        balance.subtract(_responses(db, session, counted_until[session], until))
        counted_until[session] = max(counted_until[session], until)

    for at, total in enumerate(totals):
        balance.update(total.counts - _start_of(db, family, total, totals[:at]))
        # A subagent may write after the last line before the total, so its end is where the session goes on.
        take_off(total.session, _next_response(db, total.session, timestamp(total.time_us)))
        for relative, shared_until in db.execute(_RELATIVES, (total.session,)).fetchall():
            take_off(relative, _next_response(db, relative, shared_until))
        yield _settled(balance)


def _start_of(db: Connection, family: list[str], total: _Total, earlier: list[_Total]) -> Counts:
    """The total that this one went on from: the session's last, or what its parent had when it was forked."""
    if own := [each for each in earlier if each.session == total.session]:
        continued = (each.counts for each in own if each.started_ms == total.started_ms or each.counts <= total.counts)
        return max(continued, key=Counter.total, default=Counter())
    shared = dict(db.execute(_RELATIVES, (total.session,)).fetchall())
    common_past = min(shared.values(), default="")
    forked = _next_response(db, total.session, common_past)

    def is_inherited(other: _Total) -> bool:
        parted = _next_response(db, other.session, shared.get(other.session, common_past)) if shared else forked
        return other.counts <= total.counts and timestamp(other.time_us) < min(forked, parted)

    start = max((each.counts for each in earlier if is_inherited(each)), key=Counter.total, default=Counter())
    if earlier and shared:  # the parent may have written no total before the fork
        start |= sum((_responses(db, id, "", common_past + _INCLUSIVE) for id in family), Counter())
    return start


def _settled(balance: Counts) -> Counts:
    """A total may name a model otherwise than its responses do, so one model's shortfall offsets another's surplus."""
    surplus = +balance
    for (_, field), shortfall in (-balance).items():
        for key, amount in surplus.most_common():
            if key[1] == field:
                surplus[key] -= min(amount, shortfall)
                shortfall -= min(amount, shortfall)
    return +surplus


def _responses(db: Connection, session: str, since: str, until: str) -> Counts:
    counts: Counts = Counter()
    for model, *sums in db.execute(_RESPONSES, (session, since, until)):
        counts.update({(_plain(model), field): amount for field, amount in zip(_FIELDS, sums, strict=True)})
    return counts


def _next_response(db: Connection, session: str, after: str) -> str:
    return db.execute(_NEXT_RESPONSE, (session, after)).fetchone()[0] or _END_OF_TIME


def _counts(models: str) -> Counts:
    counts: Counts = Counter()
    for model, tokens in msgspec.json.decode(models, type=dict[str, Tokens]).items():
        counts.update({(_plain(model), field): getattr(tokens, field) for field in _FIELDS})
    return counts


def _plain(model: str) -> str:
    """Without the mark of the long context, as in `claude-opus-4-6[1m]`."""
    return model.partition("[")[0]
