"""Where each mirror stood when a call began, for as long as changes may still be that call's."""

from contextlib import AbstractContextManager

import msgspec
from msgspec import Struct

from storage.mirror import cache

_SCHEMA = "CREATE TABLE IF NOT EXISTS marks (id INTEGER PRIMARY KEY, session, root, time_us, start, mark)"


class Reflog(Struct):
    folder: bytes  # Git's own, of the tree's repository
    size: int  # of the log of HEAD


class Mark(Struct):
    session: bytes
    call: bytes  # the client's id or, without one, the tool
    event_id: str  # of the call's beginning
    assistant: str
    time_us: int
    root: bytes = b""
    mirror: str = ""  # its id, which changes when it is built anew
    began: int = 0  # its position when the call began
    start: int = 0  # the position from which changes are not journaled yet
    seen_us: int = 0  # when it stood there
    named: list[bytes] = []  # the paths that the call names; a folder stands for all that it holds
    names_files: bool = True  # those, or ones whose names are secret
    is_known: bool = False  # the call changes nothing else
    reflog: Reflog | None = None  # when the call began
    size_when_asked: int | None = None  # of the mirror, when the client asked for permission
    has_ended: bool = False  # then `start` and `time_us` are those of its end, and `named` is what it changed
    is_in_background: bool = False  # it stands for what the call has left running, whose end nothing reports
    is_overdue: bool = False  # its end is missing, and what it may have changed is journaled
    id: int | None = None


_decode = msgspec.msgpack.Decoder(Mark).decode


class MarkFile:
    def __init__(self, path: str) -> None:
        self._db = cache.connect(path, _SCHEMA)

    def transaction(self) -> AbstractContextManager[None]:
        return cache.transaction(self._db)

    def put(self, mark: Mark) -> None:
        row = mark.id, mark.session, mark.root, mark.time_us, mark.start, msgspec.msgpack.encode(mark)
        mark.id = self._db.execute("REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid

    def remove(self, mark: Mark) -> None:
        self._db.execute("DELETE FROM marks WHERE id = ?", (mark.id,))

    def remove_older(self, time_us: int) -> None:
        self._db.execute("DELETE FROM marks WHERE time_us < ?", (time_us,))

    def of_session(self, session: bytes) -> list[Mark]:
        return self._marks("session = ?", session)

    def of_call(self, session: bytes, call: bytes) -> list[Mark]:
        """A turn may leave hundreds of marks, so only those that name the call are decoded."""
        return [mark for mark in self._marks("session = ? AND instr(mark, ?)", session, call) if mark.call == call]

    def of_root(self, root: bytes) -> list[Mark]:
        return self._marks("root = ?", root)

    def count(self, root: bytes) -> int:
        return int(self._db.execute("SELECT COUNT(*) FROM marks WHERE root = ?", (root,)).fetchone()[0])

    def all(self) -> list[Mark]:
        return self._marks("?", True)

    def earliest(self, root: bytes) -> int | None:
        start: int | None = self._db.execute("SELECT MIN(start) FROM marks WHERE root = ?", (root,)).fetchone()[0]
        return start

    def _marks(self, condition: str, *values: object) -> list[Mark]:
        rows = self._db.execute(f"SELECT id, mark FROM marks WHERE {condition} ORDER BY id", values)
        return [msgspec.structs.replace(_decode(mark), id=id) for id, mark in rows]
