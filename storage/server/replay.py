"""Bringing a chain from the server into an empty journal: to restore it, or to derive the rows that it must have."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from storage import fold
from storage.beside import beside
from storage.erasure import erase
from storage.erasure_facts import Erasure
from storage.errors import Failure, journal_errors
from storage.event import Content, Event, origin
from storage.journal import Journal, insert
from storage.progress import Advance
from storage.reader import Reader, connect
from storage.reads.files import is_secret
from storage.schema import create
from storage.server import contents, pruning, schema
from storage.server.connection import Server
from storage.server.streams import Family, Stream, erasures
from storage.verify import Chain, Flaw

_AS_FAST_AS_CAN_BE = """PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -64000"""


class Restored(NamedTuple):
    events: int
    withheld: int  # contents
    lost: int  # contents that the server should have had
    flaw: Flaw | None  # where the chain broke off


class _Draft:
    """Fills a new journal that nobody else knows of, in one transaction."""

    def __init__(self, path: Path) -> None:
        self._reader = Reader(path, connect(path, "rw", 0))
        self._reader.db.executescript(f"{_AS_FAST_AS_CAN_BE}; BEGIN")

    def trust_the_order(self) -> None:
        """For a journal that is thrown away: the chain has been checked already."""
        self._reader.db.execute("DROP TRIGGER events_are_only_appended")

    def add_content(self, content: Content) -> None:
        self._reader.db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?, ?)", content)

    def add_events(self, events: list[Event]) -> None:
        insert(self._reader, events, ())
        if fault := fold.advance(self._reader):
            raise fault

    def finish(self, *, durably: bool) -> None:
        self._reader.db.commit()
        if durably:
            self._reader.db.executescript("PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL")

    def close(self) -> None:
        self._reader.close()


@contextmanager
def derived(
    server: Server, family: Family, stream: Stream, chain: Chain, advance: Advance
) -> Iterator[tuple[Reader, Flaw | None]]:
    """A journal without contents, up to the first flaw. A second process folds, while this one checks."""
    with _empty_journal() as path:
        with beside(partial(_fill, path)) as folding:
            flaw = _replay(server, family, stream, chain, advance, folding.feed)
            folding.result()
        with closing(Reader.open(path)) as reader:
            yield reader, flaw


def _fill(path: Path, pages: Iterator[list[Event]]) -> None:
    with journal_errors(path), closing(_Draft(path)) as draft:
        draft.trust_the_order()
        for page in pages:
            draft.add_events(page)
        draft.finish(durably=False)


@contextmanager
def _empty_journal(folder: Path | None = None) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".audit-", dir=folder) as own:
        with closing(Journal(Path(own, "journal.db"))) as journal:
            create(journal, empty=True)
            journal.catch_up()
        yield journal.path


def _replay(
    server: Server,
    family: Family,
    stream: Stream,
    chain: Chain,
    advance: Advance,
    take_events: Callable[[list[Event]], None],
    take_content: Callable[[Content], None] | None = None,
) -> Flaw | None:
    """Up to the first flaw. With `take_content`, it goes on past a damaged content as if that were missing."""
    for page in family.pages(server, stream):
        intact: dict[str, bool] = {}
        digests = dict.fromkeys(digest for event in page for digest in event.digests())
        for content in contents.fetch(server, family.root_id, digests):
            if (is_intact := content.is_intact()) or not take_content:
                intact[content.digest] = is_intact
            if is_intact and take_content:
                take_content(content)
        before = chain.seq
        flaw = next(filter(None, (chain.add(event, intact.get) for event in page)), None)
        take_events(page[: chain.seq - before])
        advance(chain.seq, stream.seq)
        if flaw:
            return flaw
    if (chain.seq, chain.hash) != (stream.seq, stream.hash):
        return Flaw(min(chain.seq, stream.seq) + 1, "is missing, or is not the one that was shipped")
    return None


def restore(server: Server, family: Family, stream: Stream, path: Path, advance: Advance) -> Restored:
    """The journal appears whole or not at all. An erasure names what did not come, so that it verifies."""
    chain = Chain()
    with _empty_journal(path.parent) as new, closing(Journal(new)) as draft:
        with journal_errors(new), closing(_Draft(new)) as filling:
            flaw = _replay(server, family, stream, chain, advance, filling.add_events, filling.add_content)
            filling.finish(durably=True)
        if not chain.seq:
            raise Failure(f"on the server, {flaw or chain.flaw_at_the_end()}; restore the server from a backup")
        forgotten = pruning.excused(server, family)
        withheld = sum(is_secret(draft.reader(), digest) or digest in forgotten for digest in chain.missing)
        asked = (each for _, each in erasures(server, family.ids) if each.reaches_server)
        waiting = [digest for each in asked for digest in each.erased if draft.reader().content(digest)]
        note = Erasure("restore", [], spares=schema.server_id(server), **origin())
        erase(draft, note, [*chain.missing, *waiting])
        draft.checkpoint()
        draft.close()
        journal = Journal(path)
        with journal.locked():
            require_no_journal(path)
            journal.adopt(draft.path)
    return Restored(chain.seq, withheld, len(chain.missing) - withheld, flaw)


def require_no_journal(path: Path) -> None:
    if path.exists():
        raise Failure(f"there is a journal at {path} already; set AUDIT_HOME to an empty folder")
