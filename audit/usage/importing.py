"""Reading transcripts into the journal. Every step can be repeated, so an import may be killed at any moment."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct, field

from audit.claude.message import claude_folder
from audit.claude.transcript import transcripts_in
from audit.config.schema import Config
from audit.usage.harvesting import batches, harvests
from audit.usage.novelty import given_up, novel
from audit.usage.pieces import Harvest, Piece, unread
from storage.event import NewEvent
from storage.journal import Journal
from storage.usage_facts import Scope

Track = Callable[[Iterable[list[Harvest]], str, int], Iterable[list[Harvest]]]


class Summary(Struct):
    transcripts: int = 0  # all that were found, read before or not
    prompts: int = 0
    calls: int = 0
    responses: int = 0
    skipped_lines: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, event: NewEvent) -> None:
        self.skipped_lines += event.facts.get("reading", {}).get("skipped_lines", 0)
        for call in event.facts.get("calls", ()):
            if "request" in call:
                self.calls += "tool" in call
                self.prompts += "tool" not in call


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
    summary = Summary()
    if not pieces:
        return summary

    def counted(batch: list[Harvest]) -> Iterator[list[NewEvent]]:
        for harvest in batch:
            for group in novel(journal.reader(), harvest):
                for event in group:
                    summary.count(event)
                yield group

    first_seq, _ = journal.reader().head()
    work = batches(pieces)
    with harvests(work, config, scope, since_us) as found:
        for batch in track(found, "Importing", len(work)) if track else found:
            summary.problems += [harvest.problem for harvest in batch if harvest.problem]
            if any(harvest.readings for harvest in batch):
                journal.append_groups(counted(batch))
    sql = "SELECT COUNT(*) FROM token_usage WHERE origin_seq > ? AND kind = 'response'"
    summary.responses = journal.reader().value(sql, (first_seq,))
    return summary
