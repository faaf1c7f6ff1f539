"""How commands get at the journal and the configuration."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from audit.home import Home
from cli.output import say
from storage.errors import JournalError, JournalMissing
from storage.journal import Journal
from storage.reader import Reader
from storage.schema import bring_up_to_date

if TYPE_CHECKING:
    from audit.config.schema import Config


def config() -> "Config":
    from audit.config.loading import load

    return load(Home.locate().config_file)


@contextmanager
def writing() -> Iterator[Journal]:
    with closing(Journal(Home.locate().journal)) as journal:
        bring_up_to_date(journal)
        yield journal


@contextmanager
def reading() -> Iterator[Reader]:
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
            say(f"audit: the latest events may be missing, because {problem}")
        yield reader
