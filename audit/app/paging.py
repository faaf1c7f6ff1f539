"""One page of a listing. A page is named by a row, so that its address stays true while rows are added."""

from typing import NamedTuple

from audit.app.listing import Keep, Listing
from storage.filters import ANY_ROW, Condition, both
from storage.reader import Row
from storage.reads.history import History
from storage.reads.listing import Place, after, before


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

    id, size = cursor.before if cursor.start is None else cursor.start, listing.limit
    if id is None:
        older, newer = nearest(ANY_ROW, size + 1, onwards=False), []
    else:
        place = Place.of(history.required_row(id))
        from_there = after(place._replace(id=id - 1), "page")
        older = nearest(before(place, "page"), size + 1 if cursor.start is None else 1, onwards=False)
        newer = nearest(from_there, 1 if cursor.start is None else size + 1, onwards=True)
    if cursor.start is None:
        rows, older = older[:size][::-1], older[size:]
    else:
        rows, newer = newer[:size], newer[size:]
    first = rows[0]["id"] if rows else id
    earlier = Cursor(before=first) if older else None
    return Page(rows, earlier, Cursor(start=newer[0]["id"]) if newer else None)
