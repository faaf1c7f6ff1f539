"""Creating and migrating the journal. Alembic is slow to import, so it is imported only when there is work."""

import os
from contextlib import closing
from pathlib import Path

from storage.disk import open_private
from storage.event import CREATED, NewEvent
from storage.journal import Journal, OnProgress, insert_new
from storage.reader import Reader, connect

_MIGRATION_PATIENCE = 600

# Pages of 4 kB make an import slower, and pages of 16 kB each hook.
_LAYOUT = "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"


def create(journal: Journal, *, empty: bool = False) -> None:
    """Create the journal unless it exists. It is built under another name, so nobody sees half a schema."""
    journal.path.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft = journal.path.with_name(f".new-{os.getpid()}.db")
    if journal.path.exists():
        return
    try:
        os.close(open_private(draft, os.O_RDWR | os.O_CREAT | os.O_TRUNC))
        with closing(connect(draft, "rw", 0)) as db:
            db.executescript(_LAYOUT)
            _migrate(draft)
            if not empty:
                insert_new(Reader(draft, db), [NewEvent(CREATED)])
        with journal.locked():
            if not journal.path.exists():
                journal.adopt(draft)
    finally:
        draft.unlink(missing_ok=True)


def bring_up_to_date(journal: Journal, on_progress: OnProgress | None = None) -> None:
    """Migrate, take in the spool and fold. With nothing to do, it takes no lock."""
    prepare(journal)
    journal.catch_up(on_progress)


def prepare(journal: Journal) -> None:
    """Make the journal fit for events."""
    if journal.spool.waiting():
        create(journal)
    if not journal.is_migrated(journal.reader()):
        with journal.locked(_MIGRATION_PATIENCE):
            _migrate(journal.path)


def _migrate(path: Path) -> None:
    from sqlalchemy import NullPool, create_engine

    from audit_migrations import upgrade

    engine = create_engine("sqlite://", creator=lambda: connect(path, "rw", _MIGRATION_PATIENCE), poolclass=NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        upgrade("journal", connection)
