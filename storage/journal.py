"""Writing the journal: one lock, one transaction, on disk before it returns.

Every write and checkpoint happens under one file lock, because SQLite before 3.51.3 can lose committed
pages when a checkpoint races with another connection's commit.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path

import msgspec

from storage import fold
from storage.batches import batched
from storage.clock import now_us
from storage.disk import file_lock, rename_durably
from storage.errors import JournalBehind, JournalBusy, JournalError, journal_errors
from storage.event import FORMAT, Content, Event, NewEvent, chained
from storage.reader import Reader, connect
from storage.spool import Spool

REVISION = "j001"
COMMAND_PATIENCE = 10.0
# A long job holds the lock for a slice and then pauses; without the pause a waiting hook starves.
SLICE_SECONDS, PAUSE_SECONDS = 0.04, 0.005
# A slice that a knock can end may be longer, and then writes far less. But a hook waits for its commit.
BUSY_SLICE_SECONDS, IDLE_SLICE_SECONDS, _IDLE_AFTER_US = 0.1, 2.0, 1800 * 10**6
CONTESTED_SLICE_SECONDS, _CONTESTED_FOR_SECONDS = 0.015, 30  # one hook that has had to wait is followed by more
_KNOCK_SECONDS = 0.002  # whoever waits for the lock touches its file this often, which ends a slice early
_WAY_SECONDS = 0.01  # after a knock: for that hook, its fold, and the hook that often follows it
_STEPS = 8  # of a slice that folds; it looks at that file after each
_EVENTS_PER_STATEMENT = 16  # because of the triggers, each statement copies the pages that it changes
GROUP_EVENTS = 32  # a few milliseconds

# On macOS only a full sync empties the drive's cache. It is too slow for each commit, but keeps a checkpoint in order.
_PRAGMAS = """PRAGMA synchronous = FULL; PRAGMA checkpoint_fullfsync = ON;
    PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608"""
# Savepoints that spill into files triple what an import writes, and the cache should hold a whole slice.
_BULK_PRAGMAS = (
    "temp_store = MEMORY",
    "cache_size = -64000",
    "journal_size_limit = 100000000",
    "wal_autocheckpoint = 500",  # a hook may have to wait for a checkpoint
)
_USUAL_PRAGMAS = (
    "temp_store = DEFAULT",
    "cache_size = -2000",
    "journal_size_limit = 8388608",
    "wal_autocheckpoint = 1000",
)
_STORED_IDS = "SELECT event_id FROM json_each(?) CROSS JOIN events ON event_id = value"
_RECENT_HOOK = """SELECT 1 FROM (SELECT time_us, facts FROM events ORDER BY seq DESC LIMIT 100)
    WHERE time_us > ? AND INSTR(facts, '"moment":')"""

OnProgress = Callable[[int, int], None]  # takes what is done and the total


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.spool = Spool(path.with_name("spool"))
        self.was_replaced = False
        self._wal, self._shm = Path(f"{path}-wal"), Path(f"{path}-shm")
        self._lock_path = path.with_name("journal.lock")
        self._holds_lock = False
        self.is_idle = True  # until a slice sees otherwise
        self._contested_until = 0.0
        self._reader: Reader | None = None
        self._opened_inode: int | None = None
        self._opened_wal_inode: int | None = None

    def append(self, *events: NewEvent, patience: float = COMMAND_PATIENCE, folds: bool = True) -> None:
        """Append after whatever is spooled. On `FoldError` the events are stored; on any other error they are not.

        Without `folds`, the derived tables wait for the next append, which may be one of no events.
        """
        with self.locked(patience) as left:
            with self.transaction(left) as reader:
                deadline = time.monotonic() + SLICE_SECONDS
                drained, is_empty = self._drain(reader, deadline)
                if is_empty:
                    insert_new(reader, events)
                fault = fold.advance(reader, deadline, at_least=len(events)) if folds else None
            for path in drained:
                path.unlink(missing_ok=True)
        if events and not is_empty:
            raise JournalBehind(self.path)
        if fault:
            raise fault

    def append_all(self, events: Iterable[NewEvent]) -> None:
        """Append any number of events, in slices that let hooks through."""
        remaining = iter(events)
        self.append_groups(iter(lambda: list(islice(remaining, GROUP_EVENTS)), []))

    def append_groups(self, groups: Iterable[Sequence[NewEvent]]) -> None:
        """Each is asked for under the lock, once the last is folded: it may read the tables, but must be quick."""
        remaining, is_done = iter(groups), False
        with self._in_bulk():
            while not is_done:
                with self._giving_way():
                    is_done = self._append_slice(remaining)

    def catch_up(self, on_progress: OnProgress | None = None) -> None:
        """Take in the spool and bring the derived tables up to the last event."""
        with self._in_bulk() if self._reset_outdated_tables() else nullcontext():
            while self.is_behind():
                self._reset_outdated_tables()  # another job may have begun a rebuild
                with self._giving_way():
                    self._catch_up_slice()
                if on_progress:
                    on_progress(fold.position(self.reader()), self.reader().head()[0])

    def is_behind(self) -> bool:
        return bool(self.spool.waiting()) or not fold.is_current(self.reader())

    def is_migrated(self, reader: Reader) -> bool:
        revision: str = reader.value("SELECT version_num FROM audit_schema_version")
        if revision > REVISION:
            raise JournalError(f"{self.path} was written by a newer hook-audit; upgrade this one")
        return revision == REVISION

    def rebuild(self, on_progress: OnProgress | None = None) -> None:
        with self.transaction() as reader:
            fold.outdate(reader)
        self.catch_up(on_progress)

    def reader(self, patience: float = COMMAND_PATIENCE) -> Reader:
        """Reads through the writer's own connection, whose cache is warm."""
        with journal_errors(self.path):
            if self._reader and _inode(self.path) != self._opened_inode:
                self._let_go_of_replaced_file(patience)
            self._reader = self._reader or self._open(patience)
        return self._reader

    def adopt(self, draft: Path) -> None:
        """Under the lock, where there is no journal. A lost one's WAL would damage the new one."""
        for orphan in ("wal", "shm"):
            Path(f"{self.path}-{orphan}").unlink(missing_ok=True)
        rename_durably(draft, self.path)

    @contextmanager
    def locked(self, patience: float = COMMAND_PATIENCE) -> Iterator[float]:
        """Hold the write lock, also from within itself. Yields what is left of the patience."""
        started, held_before = time.monotonic(), self._holds_lock
        with journal_errors(self.path), ExitStack() as stack:
            if not held_before:
                self._take_lock(stack, started + patience)
            self._holds_lock = True
            try:
                yield max(0, patience - (time.monotonic() - started))
            finally:
                self._holds_lock = held_before

    @contextmanager
    def transaction(self, patience: float = COMMAND_PATIENCE) -> Iterator[Reader]:
        with self.locked(patience) as left:
            reader = self.reader(left)
            reader.db.execute(f"PRAGMA busy_timeout = {int(left * 10) * 100}")
            with reader.db:
                reader.db.execute("BEGIN IMMEDIATE")
                if not self.is_migrated(reader):
                    raise JournalBehind(self.path)
                yield reader

    def checkpoint(self, patience: float = COMMAND_PATIENCE) -> bool:
        """Move the WAL into the database file and empty it. False where a reader is in the way."""
        with self.locked(patience) as left:
            db = self.reader(left).db
            db.execute(f"PRAGMA busy_timeout = {int(left * 1000)}")
            return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def close(self, patience: float = 1) -> None:
        """The last connection to close checkpoints, so closing takes the lock if it can."""
        if self._reader:
            with ExitStack() as stack:
                with suppress(JournalError):
                    stack.enter_context(self.locked(patience))
                self._reader.close()
            self._reader = None

    def _take_lock(self, stack: ExitStack, deadline: float) -> None:
        while True:
            with suppress(TimeoutError):
                stack.enter_context(file_lock(self._lock_path, _KNOCK_SECONDS))
                return
            if time.monotonic() >= deadline:
                raise JournalBusy(self.path)
            self._lock_path.touch(0o600)

    def _last_knock(self) -> int:
        return self._lock_path.stat().st_mtime_ns if self._lock_path.exists() else 0

    @contextmanager
    def _giving_way(self) -> Iterator[None]:
        """Around a slice: whoever has knocked meanwhile gets the lock next."""
        knock = self._last_knock()
        yield
        if knock and self._last_knock() != knock:  # the first slice may have made the file
            self.is_idle, self._contested_until = False, time.monotonic() + _CONTESTED_FOR_SECONDS
            time.sleep(_WAY_SECONDS)

    def _open(self, patience: float) -> Reader:
        self._opened_inode = _inode(self.path)
        db = connect(self.path, "rw", patience)
        try:
            db.executescript(_PRAGMAS)
        except sqlite3.Error:
            db.close()
            raise
        self._opened_wal_inode = _inode(self._wal)
        return Reader(self.path, db)

    def _let_go_of_replaced_file(self, patience: float) -> None:
        """A WAL that the former file left behind would be replayed into its successor."""
        with self.locked(patience):
            if _inode(self._wal) == self._opened_wal_inode:
                self._wal.unlink(missing_ok=True)
                self._shm.unlink(missing_ok=True)
            self.close()
        self.was_replaced = True

    def _drain(self, reader: Reader, deadline: float) -> tuple[list[Path], bool]:
        """The spooled files that are now in the transaction, and whether those are all."""
        waiting = self.spool.waiting()
        for count, path in enumerate(waiting):
            if count and time.monotonic() > deadline:
                return waiting[:count], False
            if event := self.spool.read(path):
                insert_new(reader, [event])
        return waiting, True

    def _reset_outdated_tables(self) -> bool:
        if not fold.is_outdated(self.reader()):
            return False
        with self.transaction() as reader:
            if fold.is_outdated(reader):
                fold.reset(reader)
        return True

    @contextmanager
    def _in_bulk(self) -> Iterator[None]:
        """For a while only: with savepoints in memory, VACUUM and DROP would copy all that they touch there."""
        self._set(_BULK_PRAGMAS)
        try:
            yield
        finally:
            with suppress(JournalError):
                self._set(_USUAL_PRAGMAS)

    def _set(self, pragmas: Iterable[str]) -> None:
        for pragma in pragmas:
            self.reader().first(f"PRAGMA {pragma}")

    def _slice_seconds(self) -> float:
        if time.monotonic() < self._contested_until:
            return CONTESTED_SLICE_SECONDS
        if self.is_idle:
            self.is_idle = not self.reader().first(_RECENT_HOOK, (now_us() - _IDLE_AFTER_US,))
        return IDLE_SLICE_SECONDS if self.is_idle else BUSY_SLICE_SECONDS

    def _slice(self) -> Iterator[float]:
        """Yields the seconds of each step that a long job may take before it gives up the lock."""
        seconds = self._slice_seconds()
        deadline, knock = time.monotonic() + seconds, self._last_knock()
        yield seconds / _STEPS
        while self._last_knock() == knock and time.monotonic() <= deadline:
            yield seconds / _STEPS

    def _catch_up_slice(self) -> None:
        if self.spool.waiting():
            self.append()
            return
        with self.transaction() as reader:
            for seconds in self._slice():
                fault = fold.advance(reader, time.monotonic() + seconds)
                if fault or fold.is_current(reader) or fold.is_outdated(reader):
                    break
        if fault:
            raise fault

    def _append_slice(self, groups: Iterator[Sequence[NewEvent]]) -> bool:
        """True once all are appended."""
        self.catch_up()
        with self.transaction() as reader:
            if self.is_behind():
                return False
            for _ in self._slice():
                if (group := next(groups, None)) is None:
                    return True
                insert_new(reader, group)
                if fault := fold.advance(reader):
                    break
        if fault:
            raise fault
        return False


def insert_new(reader: Reader, events: Sequence[NewEvent]) -> None:
    """Chain the events to the head, inside the caller's transaction."""
    seq, previous = reader.head()
    ids = msgspec.json.encode([new.event_id for new in events]).decode()
    stored = {id for (id,) in reader.db.execute(_STORED_IDS, (ids,))}
    chain: dict[str, Event] = {}
    contents: list[Content] = []
    for new in events:
        if new.event_id in chain or new.event_id in stored:
            continue
        seq += 1
        columns = seq, new.event_id, FORMAT, new.time_us, new.type, msgspec.json.encode(new.facts).decode()
        previous = chained(previous, columns)
        chain[new.event_id] = Event(*columns, previous)
        contents += new.contents
    insert(reader, list(chain.values()), contents)


def insert(reader: Reader, events: list[Event], contents: Iterable[Content]) -> None:
    for some in batched(events, _EVENTS_PER_STATEMENT):
        rows = ", ".join(["(?, ?, ?, ?, ?, ?, ?)"] * len(some))
        reader.db.execute(f"INSERT INTO events VALUES {rows}", [column for event in some for column in event])
    reader.db.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?, ?)", contents)


def _inode(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None
