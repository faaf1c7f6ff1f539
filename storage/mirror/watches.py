"""What one worker's inotify descriptor watches, and the paths that it has reported. All its processes share this."""

from collections.abc import Iterable

from storage.mirror import cache

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS trees (root PRIMARY KEY, identity, is_blind) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS watches (watch, root, folder, PRIMARY KEY (watch, root)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS touched (id INTEGER PRIMARY KEY AUTOINCREMENT, root, path, UNIQUE (root, path));
    CREATE TABLE IF NOT EXISTS reading (is_open)"""
_TOUCH = """REPLACE INTO touched (root, path)
    SELECT root, CAST(folder || ?2 AS BLOB) FROM watches WHERE watch = ?1"""


class WatchFile:
    def __init__(self, path: str) -> None:
        self._db = cache.connect(path, _SCHEMA, outlasts_a_crash=False)

    def tree(self, root: bytes) -> tuple[str | None, bool]:
        """The identity under which it is watched, and whether watches are missing."""
        row = self._db.execute("SELECT identity, is_blind FROM trees WHERE root = ?", (root,)).fetchone()
        return row or (None, True)

    def add_tree(self, root: bytes, identity: str, *, is_blind: bool) -> None:
        with cache.transaction(self._db):
            self._db.execute("REPLACE INTO trees VALUES (?, ?, ?)", (root, identity, is_blind))
            self.touch_all(root)

    def touch_all(self, root: bytes) -> None:
        self._db.execute("REPLACE INTO touched (root, path) VALUES (?1, ?1)", (root,))

    def give_up(self, root: bytes) -> list[int]:
        """Returns the watches that no other tree needs."""
        own = "SELECT watch FROM watches GROUP BY watch HAVING MIN(root = ?)"
        with cache.transaction(self._db):
            watches = [watch for (watch,) in self._db.execute(own, (root,))]
            self._db.execute("DELETE FROM watches WHERE root = ?", (root,))
            self._db.execute("UPDATE trees SET is_blind = 1 WHERE root = ?", (root,))
        return watches

    def add_watch(self, watch: int, root: bytes, folder: bytes) -> None:
        self._db.execute("REPLACE INTO watches VALUES (?, ?, ?)", (watch, root, folder))

    def was_reading(self) -> bool:
        """Whether a process died with events in its hands."""
        return bool(self._db.execute("SELECT 1 FROM reading").fetchone())

    def start_reading(self) -> None:
        self._db.execute("INSERT INTO reading VALUES (1)")

    def finish_reading(self, touched: Iterable[tuple[int, bytes]], ended: Iterable[int], *, has_gaps: bool) -> None:
        """`touched` has watches with a name in their folder, which is empty for the folder itself."""
        with cache.transaction(self._db):
            self._db.executemany(_TOUCH, ((watch, name and b"/" + name) for watch, name in touched))
            self._db.executemany("DELETE FROM watches WHERE watch = ?", zip(ended))
            if has_gaps:
                self._db.execute("REPLACE INTO touched (root, path) SELECT root, root FROM trees")
            self._db.execute("DELETE FROM reading")

    def touched(self, root: bytes) -> dict[bytes, int]:
        """Each path with the id of its report."""
        return dict(self._db.execute("SELECT path, id FROM touched WHERE root = ?", (root,)))

    def forget_touched(self, root: bytes, until: int) -> None:
        self._db.execute("DELETE FROM touched WHERE root = ? AND id <= ?", (root, until))
