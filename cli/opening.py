"""How commands get at the journal, the server and the configuration."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from audit.home import Home
from cli.output import say
from storage.errors import JournalError, JournalMissing
from storage.journal import Journal
from storage.reader import Reader, Source
from storage.schema import bring_up_to_date

if TYPE_CHECKING:
    from audit.config.schema import Config
    from storage.server.connection import Server


def config() -> "Config":
    from audit.config.loading import load

    return load(Home.locate().config_file)


@contextmanager
def writing() -> Iterator[Journal]:
    with closing(Journal(Home.locate().journal)) as journal:
        bring_up_to_date(journal)
        yield journal


@contextmanager
def reading(*, warn: bool = True) -> Iterator[Reader]:
    """A journal that cannot be brought up to date is still shown, with a warning."""
    home = Home.locate()
    if home.config_file.exists():
        config()  # a mistake in it is named by whichever command comes next
    problem = None
    try:
        with writing():
            pass
    except JournalMissing:
        raise
    except JournalError as error:
        problem = error
    with closing(Reader.open(home.journal)) as reader:
        if problem:
            reader.head()
        if problem and warn:
            say(f"audit: the latest events may be missing, because {problem}")
        yield reader


@contextmanager
def server(*, writes: bool = False) -> Iterator["Server"]:
    from audit.server.access import required_address
    from storage.server.connection import connected

    with connected(required_address(Home.locate(), config().server), writes=writes) as connection:
        yield connection


@contextmanager
def source(from_server: bool) -> Iterator[Source]:
    """The journal's `Reader`, or the server's `Fleet`, which needs no journal."""
    if not from_server:
        with reading() as reader:
            yield reader
        return
    from storage.server.fleet import Fleet

    with server() as connection:
        yield Fleet(connection, config().server.timezone)
