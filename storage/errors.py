"""Failures that a user can act on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Failure(Exception):
    """Its message is one sentence with the cause and the remedy."""


class JournalError(Failure):
    """The journal cannot be used just now."""


class JournalBusy(JournalError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is locked by another program; end that program or try again")


class JournalMissing(JournalError):
    def __init__(self, path: Path, remedy: str = "run `audit install`") -> None:
        super().__init__(f"there is no journal at {path}; {remedy}")


class SqliteTooOld(JournalError):
    def __init__(self, oldest: tuple[int, int]) -> None:
        super().__init__(
            f"this Python has SQLite {sqlite3.sqlite_version}, and {oldest[0]}.{oldest[1]} or later is needed; "
            "install hook-audit with `uv tool install --managed-python`, whose Python brings its own"
        )


class JournalBehind(JournalError):
    """A migration, or a long stretch of spooled or unfolded events, has to come first."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is being brought up to date; try again in a moment")


class FoldError(JournalError):
    """The events are safe, but the derived tables stop short of one."""

    def __init__(self, seq: int, cause: Exception) -> None:
        super().__init__(
            f"no rows could be derived from event {seq} ({cause!r}); run `audit verify` and `audit rebuild`"
        )


_DAMAGED = (
    "is damaged ({}); run `audit worker stop`, move journal.db* aside, then restore a backup or run `audit install`"
)
_EXPLANATIONS = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_ERROR: "cannot be read ({}); run `audit rebuild`, or put a backup in its place",
}
_INACCESSIBLE = "cannot be used ({}); check the free space and the permissions of its folder"


@contextmanager
def journal_errors(path: Path) -> Iterator[None]:
    """Turn what SQLite and the file system raise into a `JournalError`."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise journal_error(path, error) from error


def journal_error(path: Path, cause: sqlite3.Error | OSError) -> JournalError:
    code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return JournalBusy(path)
    return JournalError(f"{path} {_EXPLANATIONS.get(code, _INACCESSIBLE).format(cause)}")
