"""What a list of sessions says about each."""

from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from audit.reports.statistics import report
from audit.usage.prices import Prices
from storage.clock import parse_timestamp
from storage.filters import Filters
from storage.reader import Row
from storage.reads.history import History

_LONGEST_SILENCE = timedelta(minutes=15)  # a client that was killed never says that its session has ended


class Session(NamedTuple):
    id: str
    first: Row
    titled: Row  # its first prompt, or else its first call
    last_at: str
    figures: Row
    changed_files: int
    is_at_work: bool


def described(history: History, found: list[Row], prices: Prices) -> list[Session]:
    """Takes rows of `History.sessions`. The figures are those of the whole session."""
    last_at = {row["session_id"]: row["last_at"] for row in found}
    ids = tuple(last_at)
    beginnings, changed, working = history.beginnings(ids), history.changed_files(ids), at_work(history, found)
    figures = {row["key"]: row for row in report(history, "session", Filters(sessions=ids), None, prices).rows}
    return [Session(id, *beginnings[id], last_at[id], figures[id], changed[id], id in working) for id in ids]


def at_work(history: History, found: list[Row]) -> set[str]:
    """Those that were active lately, and have a prompt or call without an answer."""
    lately = datetime.now(UTC) - _LONGEST_SILENCE
    recent = takewhile(lambda row: parse_timestamp(row["last_at"]) > lately, found)
    return history.unfinished([row["session_id"] for row in recent])
