"""Reading transcripts into the journal. Every step can be repeated, so an import may be killed at any moment."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct, field

from audit.claude.message import claude_folder
from audit.claude.transcript import transcripts_in
from audit.config.schema import Config
from audit.usage.harvesting import harvests
from audit.usage.novelty import given_up, novel
from audit.usage.pieces import Harvest, Piece, unread
from storage.event import NewEvent
from storage.journal import Journal
from storage.usage_facts import Scope

Track = Callable[[Iterable[Harvest], str, int], Iterable[Harvest]]

_BATCH_EVENTS, _BATCH_BYTES = 300, 4 << 20


class Summary(Struct):
    transcripts: int = 0  # all that were found, read before or not
    prompts: int = 0
    calls: int = 0
    responses: int = 0
    skipped_lines: int = 0
    problems: list[str] = field(default_factory=list)


def import_history(
    journal: Journal,
    config: Config,
    folder: Path | None = None,
    since_install: bool = False,
    track: Track | None = None,
) -> Summary:
    """Prompts, calls and usage from a Claude Code folder, by default the user's."""
    journal.catch_up()
    reader = journal.reader()
    scope: Scope = "recent" if since_install else "all"
    since_us = reader.value("SELECT time_us FROM events WHERE seq = 1") if since_install else 0
    paths = list(transcripts_in(folder or claude_folder() / "projects"))
    summary = read_in(journal, config, list(unread(reader, paths, scope, since_us)), scope, since_us, track)
    summary.transcripts = len(paths)
    if events := given_up(journal.reader()):
        journal.append_all(events)
    return summary


def read_in(
    journal: Journal, config: Config, pieces: list[Piece], scope: Scope, since_us: int = 0, track: Track | None = None
) -> Summary:
    if not pieces:
        return Summary()
    added: Counter[str] = Counter()
    problems: list[str] = []

    def counted(batch: list[Harvest]) -> Iterator[NewEvent]:
        for harvest in batch:
            problems.extend(filter(None, [harvest.problem]))
            for event in novel(journal.reader(), harvest):
                added["skipped_lines"] += event.facts.get("reading", {}).get("skipped_lines", 0)
                added.update(
                    "calls" if "tool" in call else "prompts"
                    for call in event.facts.get("calls", ())
                    if "request" in call
                )
                yield event

    first_seq, _ = journal.reader().head()
    with harvests(pieces, config, scope, since_us) as found:
        for batch in _batches(track(found, "Importing", len(pieces)) if track else found):
            journal.append_all(counted(batch))
    sql = "SELECT COUNT(*) FROM token_usage WHERE origin_seq > ? AND kind = 'response'"
    responses = journal.reader().value(sql, (first_seq,))
    return Summary(0, added["prompts"], added["calls"], responses, added["skipped_lines"], problems)


def _batches(found: Iterable[Harvest]) -> Iterator[list[Harvest]]:
    """Most files are too small to be worth a commit of their own."""
    batch: list[Harvest] = []
    events = size = 0
    for harvest in found:
        batch.append(harvest)
        events += len(harvest.calls) + len(harvest.readings)
        size += sum(content.size for event in harvest.calls for content in event.contents)
        if events >= _BATCH_EVENTS or size >= _BATCH_BYTES:
            yield batch
            batch, events, size = [], 0, 0
    if any(harvest.readings or harvest.problem for harvest in batch):
        yield batch
