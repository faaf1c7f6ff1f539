"""Contents on the server: in pieces, and apart for each journal, so that an erasure touches no other machine's."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from storage.batches import batched
from storage.event import Content
from storage.server.connection import Server

COLUMNS = ("root_id", "digest", "piece", "size", "codec", "salt", "data")

_PIECE_BYTES = 1 << 19
_SMALL_BYTES, _AT_ONCE = 1 << 16, 300
_HELD = """FROM audit_contents
    WHERE digest IN :digests AND piece >= 0 AND salt IS NOT NULL AND root_id = COALESCE(:root, root_id)"""


def pieces(root_id: int, content: Content) -> Iterator[tuple[Any, ...]]:
    digest, salt, size, codec, data = content
    for piece, start in enumerate(range(0, len(data) or 1, _PIECE_BYTES)):
        yield root_id, digest, piece, size, codec, salt, data[start : start + _PIECE_BYTES]


def held_pieces(server: Server, root_id: int, digests: Iterable[str]) -> set[tuple[str, int]]:
    values = {"digests": tuple(digests), "root": root_id}
    return set(server.tuples(f"SELECT digest, piece {_HELD}", values))


def fetch(server: Server, root_id: int | None, digests: Iterable[str]) -> Iterator[Content]:
    """Those that the server holds, of one journal or of any. Small ones come in bulk, and large ones one by one."""
    sql = f"SELECT digest, salt, size, codec, piece, CASE WHEN size <= :limit THEN data END, id {_HELD}"
    for some in map(tuple, batched(digests, _AT_ONCE)):
        limit = _SMALL_BYTES if len(some) > 1 else 2**62
        found = server.tuples(sql, {"digests": some, "root": root_id, "limit": limit})
        pieces_of = Counter(map(itemgetter(0), found))
        in_pieces = []
        for row in found:
            if pieces_of[row[0]] == 1 and row[5] is not None:
                yield Content._make((*row[:4], row[5]))
            else:
                in_pieces.append(row)
        for digest, group in groupby(sorted(in_pieces, key=lambda row: (row[0], row[4], -row[6])), lambda row: row[0]):
            rows = list({row[4]: row for row in group}.values())  # of a piece that was shipped twice, the first
            _, salt, size, codec, *_ = rows[0]
            if size > limit:
                yield from fetch(server, root_id, [digest])
            else:
                yield _assembled(Content(digest, salt, size, codec, b""), [row[5] or b"" for row in rows])


def holds_sql(server: Server, digest: str, text: str) -> str:
    """A condition: a content of the journal `:root` is stored in one plain piece, and that equals the text."""
    as_bytes = f"CAST({text} AS {'BINARY' if server.is_mysql else 'BLOB'})"
    return f"""(SELECT MIN(piece = 0 AND codec = 'raw' AND data = {as_bytes}) FROM audit_contents
        WHERE digest = {digest} AND root_id = :root AND salt IS NOT NULL)"""


def _assembled(head: Content, pieces: list[bytes]) -> Content:
    """An account that may only insert must not be able to add to a content, so pieces past its end do not count."""
    last = next((at for at, piece in enumerate(pieces) if len(piece) < _PIECE_BYTES), len(pieces) - 1)
    content = head._replace(data=b"".join(pieces[: last + 1]))
    if last:  # the end may have fallen on a piece's border
        for end in range(last + 1, 0, -1):
            if (shorter := head._replace(data=b"".join(pieces[:end]))).is_intact():
                return shorter
    return content


def was_erased(server: Server, root_id: int, digest: str) -> bool:
    sql = "SELECT MAX(salt IS NOT NULL) FROM audit_contents WHERE digest = :digest AND root_id = :root"
    return bool(server.value(sql, {"digest": digest, "root": root_id}) == 0)


def erase(server: Server, root_id: int, digests: tuple[str, ...]) -> None:
    sql = "UPDATE audit_contents SET salt = NULL, data = NULL WHERE digest IN :digests AND root_id = :root"
    server.execute(sql, {"digests": digests, "root": root_id})
