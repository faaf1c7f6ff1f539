"""Erasing old texts and file contents from the journal."""

from collections.abc import Callable, Iterable, Iterator

from audit.app.opening import configuration
from audit.config.server_address import server_address
from audit.system.home import Home
from storage.clock import timestamp
from storage.erasure import OldContents
from storage.erasure_facts import Erasure
from storage.event import origin
from storage.journal import Journal
from storage.reader import Reader


class Pruning:
    """With a server, only what it holds intact goes."""

    def __init__(self, home: Home, reader: Reader, before_us: int) -> None:
        self.address = server_address(home, configuration(home).server)
        self._before_us, self._old = before_us, OldContents(reader, before_us)
        self._server_id: str | None = None
        self.unshipped = 0
        if self.address:
            from storage.server.connection import connected  # with SQLAlchemy
            from storage.server.retention import Holdings

            with connected(self.address) as server:
                holdings = Holdings(server, reader)
                self._server_id, self.unshipped = holdings.server_id, self._old.keep_only(holdings.among)
        self.texts, self.files, self.bytes = self._old.totals()

    def run(self, journal: Journal, track: Callable[[Iterator[str]], Iterable[str]] = iter) -> None:
        erasure = Erasure("prune", [], before=timestamp(self._before_us), spares=self._server_id, **origin())
        self._old.prune(journal, erasure, track)
