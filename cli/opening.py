"""This user's configuration, journal and server, with any warning on the terminal."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from audit.app import opening
from audit.app.masking import Masking
from audit.system.home import Home
from cli.output import warn
from cli.progress import LateBar
from storage.journal import Journal
from storage.reader import Reader

if TYPE_CHECKING:
    from audit.config.schema import Config
    from storage.reads.history import History

CATCHING_UP = LateBar("Bringing the journal up to date")  # long only after an upgrade


def config() -> "Config":
    return opening.configuration(Home.locate())


def writing() -> AbstractContextManager[Journal]:
    return opening.writing(Home.locate(), CATCHING_UP)


def reading() -> AbstractContextManager[Reader]:
    return opening.reading(Home.locate(), warn, CATCHING_UP)


def history(from_server: bool) -> AbstractContextManager["History"]:
    return opening.history(Home.locate(), from_server, warn, CATCHING_UP)


def masking() -> Masking:
    return Masking(Home.locate())
