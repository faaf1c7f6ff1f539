"""One page of a listing. A page is named by a row, so that its address stays true while rows are added."""

from typing import NamedTuple

from audit.app.listing import Keep, Listing
from storage.filters import ANY_ROW, Condition, both
from storage.reader import Row
from storage.reads.history import History
from storage.reads.listing import Position, after, before


class Cursor(NamedTuple):
    """With neither, the latest rows."""

    before: int | None = None
    start: int | None = None  # the first row


class Page(NamedTuple):
    rows: list[Row]  # oldest first
    earlier: Cursor | None
    later: Cursor | None


def page(
    history: History, listing: Listing, cursor: Cursor, where: Condition = ANY_ROW, keep: Keep | None = None
) -> Page:
    def nearest(side: Condition, limit: int, *, onwards: bool) -> list[Row]:
        return listing._replace(limit=limit).nearest(history, where=both(where, side), keep=keep, oldest_first=onwards)

    def around(id: int, older: int, newer: int) -> tuple[list[Row], list[Row]]:
        """So many rows on each side, the nearest first. The row itself is among the newer ones."""
        place = Position.of(history.required_row(id))
        from_there = after(place._replace(id=id - 1), "page")
        return nearest(before(place, "page"), older, onwards=False), nearest(from_there, newer, onwards=True)

    size = listing.limit
    if cursor.start is not None:
        older, newer = around(cursor.start, 1, size + 1)
        return _page(older, newer[:size], newer[size:], cursor.start)
    if cursor.before is not None:
        older, newer = around(cursor.before, size + 1, 1)
    else:
        older, newer = nearest(ANY_ROW, size + 1, onwards=False), []
    return _page(older[size:], older[:size][::-1], newer, cursor.before)


def _page(older: list[Row], rows: list[Row], newer: list[Row], named: int | None) -> Page:
    first = rows[0]["id"] if rows else named
    earlier = Cursor(before=first) if older else None
    return Page(rows, earlier, Cursor(start=newer[0]["id"]) if newer else None)
