"""The usage that only the client's running totals show, such as a compaction's.

A fork starts from its parent's total, and both may go on. So sessions are summed as a family: each total adds what
it has over the one before it, and the family's responses are taken off. The result does not depend on the order in
which the files are read.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from sqlite3 import Connection
from typing import NamedTuple

import msgspec

from storage.clock import timestamp
from storage.usage_facts import Response, Tokens

Counts = Counter[tuple[str, str]]  # by model and field of `Tokens`

MAX_FAMILY = 100  # it is summed anew at every read of a member, under the lock that hooks wait for
MAX_MODELS = 40  # of a family; each is weighed against all others at every total

# Of the cache writes, the totals do not reliably say how long they are kept.
_FIELDS = ("input", "output", "cache_write", "cache_read", "web_searches")
_END_OF_TIME, _INCLUSIVE = "9999", "~"  # they sort after any time, and after any digit

_NEXT_OF_KIN = """SELECT relative_id FROM forks WHERE session_id = ?1
    UNION ALL SELECT DISTINCT session_id FROM session_totals
    WHERE started_ms IN (SELECT started_ms FROM session_totals WHERE session_id = ?1) LIMIT ?2"""
_RELATIVES = "SELECT relative_id, shared_until FROM forks WHERE session_id = ?"
_TOTALS = "SELECT time_us, session_id, started_ms, models FROM session_totals WHERE session_id = ? ORDER BY rowid"
_NEXT_RESPONSE = """SELECT MIN(timestamp) FROM token_usage
    WHERE session_id = ? AND timestamp > ? AND agent_id IS NULL AND kind = 'response'"""
_RESPONSES = """SELECT model, SUM(input_tokens), SUM(output_tokens), SUM(cache_write_tokens), SUM(cache_read_tokens),
    SUM(web_searches) FROM token_usage
    WHERE session_id = ? AND timestamp >= ? AND timestamp < ? AND kind != 'remainder' GROUP BY model"""


class _Total(NamedTuple):
    time_us: int
    time: str
    session: str
    started_ms: int | None
    counts: Counts


def remainders(db: Connection, session: str) -> Iterator[Response]:
    """For each total of the session's family and each of its models, what it adds to the responses."""
    sessions = [session]
    for member in sessions:  # which grow meanwhile
        kin = dict.fromkeys(id for (id,) in db.execute(_NEXT_OF_KIN, (member, 2 * MAX_FAMILY + 1)))
        sessions += [id for id in kin if id not in sessions]
        if len(sessions) > MAX_FAMILY:
            return
    family = _Family(db, sessions)
    unexplained = list(family.unexplained())
    for at in reversed(range(len(unexplained) - 1)):  # what a later total explains was no remainder
        unexplained[at] &= unexplained[at + 1]
    for total, now, before in zip(family.totals, unexplained, [Counter(), *unexplained], strict=False):
        for model in sorted({model for model, _ in total.counts}):
            counts = {field: now[model, field] - before[model, field] for field in _FIELDS}
            id = f"{total.session}:{total.time_us}:{total.counts.total()}:{model}"
            fields = {"id": id, "time_us": total.time_us, "model": model, "session": total.session}
            yield msgspec.convert({"kind": "remainder", **fields, **counts}, Response)


class _Family:
    def __init__(self, db: Connection, sessions: list[str]) -> None:
        self._db, self._sessions = db, sessions
        stored = (row for id in sessions for row in db.execute(_TOTALS, (id,)))
        self.totals = [
            _Total(us, timestamp(us), id, started_ms, _counts(models)) for us, id, started_ms, models in stored
        ]
        self.totals.sort(key=lambda total: (total.time_us, total.counts.total(), total.session))
        self._next_response = cache(self._find_next_response)
        self._used_until = cache(self._find_used_until)

    def unexplained(self) -> Iterator[Counts]:
        """After each total, all that the family has used so far beyond its responses."""
        balance: Counts = Counter()
        counted_until = dict.fromkeys(self._sessions, "")
        largest: dict[str, _Total] = {}
        for at, total in enumerate(self.totals):
            # A subagent may write after the last line before the total, so its end is where the session goes on.
            ends = {total.session: total.time}
            if not (last := largest.get(total.session)):
                shared = dict(self._db.execute(_RELATIVES, (total.session,)).fetchall())
                ends |= shared
                start = self._inherited(total, shared, self.totals[:at]) if at else Counter()
            else:
                start = last.counts if _goes_on_from(last, total) else Counter()
            has_shrunk = last and start.total() > total.counts.total()
            if not has_shrunk:
                largest[total.session] = total
            balance.update(total.counts - start)
            for session, time in ends.items():
                if (until := self._next_response(session, time)) > counted_until[session]:
                    balance.subtract(self._responses(session, counted_until[session], until))
                    counted_until[session] = until
            if len(balance) > MAX_MODELS * len(_FIELDS):
                return
            yield _settled(balance)

    def _inherited(self, first: _Total, shared: dict[str, str], earlier: list[_Total]) -> Counts:
        """What the session's parent had when it was forked: the last total before either of them went on."""
        common_past = min(shared.values(), default="")
        forked = self._next_response(first.session, common_past)

        def is_inherited(other: _Total) -> bool:
            parted = self._next_response(other.session, shared.get(other.session, common_past)) if shared else forked
            return other.time < min(forked, parted) and other.counts <= first.counts

        start = next((each.counts for each in reversed(earlier) if is_inherited(each)), Counter())
        return start | self._used_until(common_past)  # the parent may have written no total before the fork

    def _find_used_until(self, time: str) -> Counts:
        return sum((self._responses(id, "", time + _INCLUSIVE) for id in self._sessions if time), Counter())

    def _find_next_response(self, session: str, after: str) -> str:
        return self._db.execute(_NEXT_RESPONSE, (session, after)).fetchone()[0] or _END_OF_TIME

    def _responses(self, session: str, since: str, until: str) -> Counts:
        counts: Counts = Counter()
        for model, *sums in self._db.execute(_RESPONSES, (session, since, until)):
            counts.update({(_plain(model), field): amount for field, amount in zip(_FIELDS, sums, strict=True)})
        return counts


def _goes_on_from(earlier: _Total, total: _Total) -> bool:
    """A resumed session may also have begun to count from nothing."""
    return earlier.started_ms == total.started_ms or earlier.counts <= total.counts


def _settled(balance: Counts) -> Counts:
    """A total may name a model otherwise than its responses do, so one model's shortfall offsets another's surplus."""
    surplus = +balance
    for (_, field), shortfall in (-balance).items():
        for key, amount in surplus.most_common():
            if key[1] == field:
                surplus[key] -= min(amount, shortfall)
                shortfall -= min(amount, shortfall)
    return +surplus


def _counts(models: str) -> Counts:
    counts: Counts = Counter()
    for model, tokens in msgspec.json.decode(models, type=dict[str, Tokens]).items():
        counts.update({(_plain(model), field): getattr(tokens, field) for field in _FIELDS})
    return counts


def _plain(model: str) -> str:
    """Without the mark of the long context, as in `claude-opus-4-6[1m]`."""
    return model.partition("[")[0]
