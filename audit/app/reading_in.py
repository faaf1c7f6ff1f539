"""Pieces of transcripts into the journal. Every step can be repeated, so it may be killed at any moment."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial

from audit.assistants.registry import ASSISTANTS
from audit.config.schema import Config
from audit.model.record import Piece
from audit.recording.fingerprints import key_of_machine
from audit.recording.redactors import redactor_for
from audit.system.home import Home
from audit.usage.harvest import harvest
from audit.usage.imported import Harvest, Summary, Track
from audit.usage.unread import batches
from audit.usage.unrecorded import GROUP_ROWS, IDLE_GROUP_ROWS, Sieve
from storage.event import NewEvent
from storage.journal import Journal
from storage.parallel import Results, in_parallel
from storage.reads import imports
from storage.usage_facts import Extent

_BATCHES_DURING_A_COMMIT = 30
_IDLE_WAIT_SECONDS = 0.1  # for the next harvest, which spares a commit


def read_in(
    home: Home,
    journal: Journal,
    config: Config,
    pieces: list[Piece],
    extent: Extent,
    since_us: int = 0,
    track: Track | None = None,
) -> Summary:
    summary = Summary()
    redactor = redactor_for(home, config)

    def counted(batch: list[Harvest]) -> Iterator[list[NewEvent]]:
        summary.problems += [each.problem for each in batch if each.problem]
        group_rows = IDLE_GROUP_ROWS if journal.is_idle else GROUP_ROWS
        for group in Sieve(journal.reader(), redactor, ASSISTANTS).unrecorded(batch, group_rows):
            for event in group:
                summary.count(event)
            yield group

    def all_that_is_ready(first: list[Harvest]) -> Iterator[list[NewEvent]]:
        """They are asked for under the lock, which must not wait for a harvest while hooks come."""
        yield from counted(first)
        while found.is_next_ready(_IDLE_WAIT_SECONDS if journal.is_idle else 0):
            yield from counted(next(remaining))

    first_seq, _ = journal.reader().head()
    job, work = partial(_harvest, home, config, extent, since_us), batches(pieces)
    on_all_cores = in_parallel(job, work, list[Harvest], _BATCHES_DURING_A_COMMIT)
    with nullcontext(Results(map(job, work))) if extent == "usage" else on_all_cores as found:
        remaining = iter(track(found.in_order, "Importing", len(work)) if track else found.in_order)
        for batch in remaining:
            if any(each.readings or each.problem for each in batch):
                journal.append_groups(all_that_is_ready(batch))
    summary.responses = imports.responses_after(journal.reader(), first_seq)
    return summary


def _harvest(home: Home, config: Config, extent: Extent, since_us: int, batch: list[Piece]) -> list[Harvest]:
    redactor = redactor_for(home, config)

    def harvested(piece: Piece) -> Harvest:
        assistant = ASSISTANTS[piece.assistant]
        key = None if assistant.wire.HABITS.sends_ids else key_of_machine(home)
        return harvest(piece, assistant, redactor, extent, since_us, key)

    return list(map(harvested, batch))
