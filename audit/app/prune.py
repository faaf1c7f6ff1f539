"""Erasing old texts and file contents from the journal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from audit.app import opening
from audit.config.loading import load_anyhow
from audit.config.server_address import server_address
from audit.system import machine
from audit.system.home import Home
from storage.clock import now_us, timestamp
from storage.erasure import OldContents
from storage.erasure_facts import Erasure
from storage.errors import Failure
from storage.event import origin
from storage.journal import Journal
from storage.reader import Reader

if TYPE_CHECKING:
    from storage.server.connection import Server

_DAY_US = 86_400_000_000


class Pruning:
    """With a server, only what it holds intact goes."""

    def __init__(self, reader: Reader, before_us: int, server: "Server | None") -> None:
        self.address = server.address if server else None
        self._before_us, self._old = before_us, OldContents(reader, before_us)
        self._server_id: str | None = None
        self.unshipped = 0
        if server:
            from storage.server.retention import Holdings

            holdings = Holdings(server, reader)
            self._server_id, self.unshipped = holdings.server_id, self._old.keep_only(holdings.among)
        self.texts, self.files, self.bytes = self._old.totals()

    def run(self, journal: Journal, track: Callable[[Iterator[str]], Iterable[str]] = iter) -> None:
        erasure = Erasure("prune", [], before=timestamp(self._before_us), spares=self._server_id, **origin())
        self._old.prune(journal, erasure, track)


@contextmanager
def own_server(home: Home) -> Iterator["Server | None"]:
    if server_address(home, opening.configuration(home).server):
        with opening.server(home) as server:
            yield server
    elif machine.is_left_to_root():
        raise Failure(f"only root's job knows what the server has; ask for [retention] in {machine.POLICY}")
    else:
        yield None


def keep_retention(home: Home) -> None:
    if _due_before(home):
        with own_server(home) as server:
            prune_by_policy(home, server)


def prune_by_policy(home: Home, server: "Server | None") -> None:
    if before_us := _due_before(home):
        with opening.writing(home) as journal, closing(Reader.open(home.journal)) as reader:
            pruning = Pruning(reader, before_us, server)
            if pruning.texts + pruning.files:
                pruning.run(journal)
        (home.data / "pruned").touch(0o600)


def _due_before(home: Home) -> int | None:
    """It reads the whole journal, so it runs once a day, or when the setting may have changed."""
    if not (days := load_anyhow(home).retention.days):
        return None
    with suppress(FileNotFoundError):
        last_us = (home.data / "pruned").stat().st_mtime_ns // 1000
        settings = (path.stat().st_mtime_ns // 1000 for path in (home.config_file, machine.POLICY) if path.exists())
        if max(settings, default=0) < last_us and 0 <= now_us() - last_us < min(days, 1) * _DAY_US:
            return None
    return now_us() - int(days * _DAY_US)
