"""How a use case gets at the configuration, the journal, other machines and the server."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from audit.system.home import Home
from storage.errors import JournalError, JournalMissing
from storage.journal import Journal, OnProgress
from storage.reader import Reader
from storage.schema import bring_up_to_date

if TYPE_CHECKING:
    from audit.config.schema import Config
    from audit.files.remote.machines import Machines
    from storage.reads.history import History
    from storage.server.address import Purpose
    from storage.server.connection import Server

Warn = Callable[[str], None]


def configuration(home: Home, other: Path | None = None) -> "Config":
    """The rules are loaded only to look up those that it names, unless a hook has done so already."""
    from audit.config.last_good import is_known_good
    from audit.config.loading import load, load_in_force

    read = partial(load, other) if other else partial(load_in_force, home)
    config = read()
    names_rules = config.rules.enable or config.rules.disable or config.exception
    if not names_rules or (not other and is_known_good(home)):
        return config
    from audit.app.catalogue import CATALOGUE

    return read(CATALOGUE.mistakes)


@contextmanager
def writing(home: Home, on_progress: OnProgress | None = None) -> Iterator[Journal]:
    with closing(Journal(home.journal)) as journal:
        bring_up_to_date(journal, on_progress)
        yield journal


def reading(
    home: Home, warn: Warn = lambda _: None, on_progress: OnProgress | None = None
) -> AbstractContextManager[Reader]:
    if home.config_file.exists():
        configuration(home)  # a mistake in it is named by whichever command comes next
    return reading_anyhow(home, warn, on_progress)


@contextmanager
def reading_anyhow(home: Home, warn: Warn = lambda _: None, on_progress: OnProgress | None = None) -> Iterator[Reader]:
    """A journal that cannot be brought up to date is still read, with a warning."""
    problem = None
    try:
        with writing(home, on_progress):
            pass
    except JournalMissing:
        raise
    except JournalError as error:
        problem = error
    with closing(Reader.open(home.journal)) as reader:
        if problem:
            reader.head()
            warn(f"the latest events may be missing, because {problem}")
        yield reader


def machines(home: Home, seconds: float | None = None) -> "Machines":
    from audit.files.remote.machines import Machines

    return Machines(home, configuration(home).remote, os.environ, seconds and time.monotonic() + seconds)


@contextmanager
def server(home: Home, purpose: "Purpose" = "read") -> Iterator["Server"]:
    from audit.config.server_address import required_address
    from storage.server.connection import connected  # with SQLAlchemy

    with connected(required_address(home, configuration(home).server), purpose) as connection:
        yield connection


@contextmanager
def history(
    home: Home, from_server: bool, warn: Warn = lambda _: None, on_progress: OnProgress | None = None
) -> Iterator["History"]:
    """That of the server needs no journal."""
    from storage.reads.history import History

    if not from_server:
        if os.environ.get("AUDIT_SERVER_URL") and not home.journal.exists():
            raise JournalMissing(home.journal, "add --server to read the server, or run `audit install`")
        with reading(home, warn, on_progress) as reader:
            yield History(reader)
        return
    from storage.server.fleet import Fleet  # with SQLAlchemy
    from storage.server.sums.history import history_of

    with server(home) as connection:
        timezone = configuration(home).server.timezone
        yield history_of(Fleet(connection, timezone), timezone)
