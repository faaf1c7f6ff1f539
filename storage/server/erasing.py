"""Erasing on the server: the contents, and the texts that rows hold of them."""

from collections.abc import Iterable

from storage.progress import Advance, shares
from storage.server import contents
from storage.server.connection import Server
from storage.server.shipped import CALLS, SHIPPED, Shipped
from storage.server.streams import Family
from storage.server.sums import older_targets

_AT_ONCE = 500


def erase(server: Server, family: Family, digests: Iterable[str], advance: Advance = lambda done, total: None) -> None:
    listed = tuple(digests)
    if not listed:
        return
    steps = shares(advance, 1 + sum(len(table.texts) for table in SHIPPED))
    of_contents = next(steps)
    for start in range(0, len(listed), _AT_ONCE):
        of_contents(start, len(listed))
        contents.erase(server, family.root_id, listed[start : start + _AT_ONCE])
    for table in SHIPPED:
        for text in table.texts:
            update_rows(server, table, f"{text} = NULL", _holders(server, family, table, text, listed), next(steps))


def update_rows(server: Server, table: Shipped, changes: str, ids: list[int], advance: Advance) -> None:
    for start in range(0, len(ids), _AT_ONCE):
        advance(start, len(ids))
        sql = f"UPDATE {table.name} SET {changes}, {table.same_times} WHERE id IN :ids"
        some = {"ids": tuple(ids[start : start + _AT_ONCE])}
        if table is CALLS:
            older_targets.forget(server, ("id IN :ids", some))
        server.execute(sql, some)


def _holders(server: Server, family: Family, table: Shipped, text: str, digests: tuple[str, ...]) -> list[int]:
    """No index leads from a digest to its rows, so they are read once, however many digests there are."""
    column, wanted = table.texts[text], set(digests)
    sql = f"SELECT id, {column} FROM {table.name} WHERE stream_id IN :ids AND {text} IS NOT NULL"
    if len(digests) <= _AT_ONCE:
        sql += f" AND {column} IN :digests"
    return [id for id, digest in server.tuples(sql, {"ids": family.ids, "digests": digests}) if digest in wanted]
