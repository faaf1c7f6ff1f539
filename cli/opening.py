"""This user's configuration, journal and server, with any warning on the terminal."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from audit.app import opening
from audit.system.home import Home
from cli.output import warn
from storage.journal import Journal
from storage.reader import Reader
from storage.reads.history import History

if TYPE_CHECKING:
    from audit.config.schema import Config


def config() -> "Config":
    return opening.configuration(Home.locate())


def writing() -> AbstractContextManager[Journal]:
    return opening.writing(Home.locate())


def reading() -> AbstractContextManager[Reader]:
    return opening.reading(Home.locate(), warn)


def history(from_server: bool) -> AbstractContextManager[History]:
    return opening.history(Home.locate(), from_server, warn)
