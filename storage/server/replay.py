"""Bringing a chain from the server into an empty journal: to restore it, or to derive the rows that it must have."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from storage import fold
from storage import journal as journals
from storage.disk import rename_durably
from storage.erasure import erase
from storage.erasure_facts import Erasure
from storage.errors import Failure
from storage.event import origin
from storage.journal import Journal
from storage.reads.files import is_secret
from storage.schema import create
from storage.server import contents, pruning, schema
from storage.server.connection import Server
from storage.server.streams import Family, Stream, erasures
from storage.verify import Chain, Flaw

Advance = Callable[[int, int], None]  # is told how far the work has come, and how far it goes


class Restored(NamedTuple):
    events: int
    withheld: int  # contents
    lost: int  # contents that the server should have had
    flaw: Flaw | None  # where the chain broke off


@contextmanager
def scratch_journal(folder: Path | None = None) -> Iterator[Journal]:
    with TemporaryDirectory(prefix=".audit-", dir=folder) as own, closing(Journal(Path(own, "journal.db"))) as journal:
        create(journal, empty=True)
        journal.catch_up()
        yield journal


def replay(
    server: Server, family: Family, stream: Stream, chain: Chain, journal: Journal, advance: Advance, *, whole: bool
) -> Flaw | None:
    """Up to the first flaw. `whole` takes the contents too, and goes on past a damaged one as if it were missing."""
    flaw = None
    for page in family.pages(server, stream):
        with journal.transaction() as reader:
            intact: dict[str, bool] = {}
            digests = dict.fromkeys(digest for event in page for digest in event.digests())
            for content in contents.fetch(server, family.root_id, digests):
                if (is_intact := content.is_intact()) or not whole:
                    intact[content.digest] = is_intact
                if is_intact and whole:
                    reader.db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?, ?)", content)
            for event in page:
                if flaw := chain.add(event, intact.get):
                    break
                journals.insert(reader, event, ())
            if fault := fold.advance(reader):
                raise fault
        advance(chain.seq, stream.seq)
        if flaw:
            return flaw
    if (chain.seq, chain.hash) != (stream.seq, stream.hash):
        return Flaw(min(chain.seq, stream.seq) + 1, "is missing, or is not the one that was shipped")
    return None


def restore(server: Server, family: Family, stream: Stream, path: Path, advance: Advance) -> Restored:
    """The journal appears whole or not at all. An erasure names what did not come, so that it verifies."""
    chain = Chain()
    with scratch_journal(path.parent) as draft:
        flaw = replay(server, family, stream, chain, draft, advance, whole=True)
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
        with Journal(path).locked():
            require_no_journal(path)
            for orphan in ("wal", "shm"):
                Path(f"{path}-{orphan}").unlink(missing_ok=True)
            rename_durably(draft.path, path)
    return Restored(chain.seq, withheld, len(chain.missing) - withheld, flaw)


def require_no_journal(path: Path) -> None:
    if path.exists():
        raise Failure(f"there is a journal at {path} already; set AUDIT_HOME to an empty folder")
