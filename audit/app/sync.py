"""One round of shipping."""

from contextlib import suppress

from audit.app import notify, opening, oversight, prune
from audit.app.duties import independent
from audit.app.importing import import_history
from audit.config.loading import load_anyhow
from audit.config.schema import Config
from audit.recording.redactors import redactor_for
from audit.system.home import Home
from storage import erasure
from storage.errors import Failure, JournalError
from storage.event import Content
from storage.progress import Advance
from storage.reader import Reader
from storage.reads import files
from storage.server import schema, streams
from storage.server.connection import Server
from storage.server.sync import Sync


def sync(home: Home, advance: Advance = lambda seq, goal: None) -> str | None:
    """Returns what the user should know, though nothing failed. A server that is down holds up no alert."""
    notice = None
    with independent() as duty:
        with duty():
            notice = ship_to_own_server(home, advance, with_import=True)
            prune.keep_retention(home)
        with duty(), suppress(JournalError):
            notify.deliver(home, notify.users_channels(home), at_once=True)
    return notice


def ship_to_own_server(home: Home, advance: Advance = lambda seq, goal: None, *, with_import: bool) -> str | None:
    """What is recorded goes even if the import fails."""
    notice = None
    with independent() as duty:
        with duty():
            if with_import:
                take_stock(home)
        with duty(), opening.server(home, "write") as server:
            notice = ship(home, server, advance)
    return notice


def take_stock(home: Home) -> None:
    """Records what no hook has: calls that only the transcripts have, and changes of the hooks and the rules."""
    with opening.writing(home) as journal, independent() as duty:
        with duty(), oversight.noting_missed_calls(journal):
            import_history(home, journal, load_anyhow(home), since_install=True)
        oversight.note_changes(home, journal)


def ship(home: Home, server: Server, advance: Advance = lambda seq, goal: None) -> str | None:
    """A mistake in a user's configuration must not keep their journal from the server."""
    config = load_anyhow(home)
    with opening.reading_anyhow(home) as reader:
        _withhold_known_values(home, config, reader, server)
        job = Sync(reader, server, config.server.timezone, config.server.ship_secret_files)
        job.run(advance)
    if job.refused:
        seq, cause = min(job.refused.items())
        others = f" and {len(job.refused) - 1:,} more" if len(job.refused) > 1 else ""
        remedy = "the rest is shipped, and each sync tries again, so remove the cause on the server"
        raise Failure(f"the server refuses event {seq}{others} ({cause}); {remedy}")
    return job.departure and (
        f"from event {job.departure.seq + 1} on, this journal is not what the server has of it: it was copied, "
        "restored from a backup or changed; the server keeps both, and `audit verify --server` tells more"
    )


def _withhold_known_values(home: Home, config: Config, reader: Reader, server: Server) -> None:
    """A version may hold a value that was learnt only after it was saved."""
    known = redactor_for(home, config).known
    if not known or config.server.ship_secret_files:
        return
    shipped = streams.position(server, reader).seq if schema.revision(server) else 0
    unshipped = filter(Content.is_intact, files.open_contents(reader, shipped))
    if digests := [content.digest for content in unshipped if known.spans(content.plain())]:
        with opening.writing(home) as journal:
            erasure.withhold(journal, digests)
