import tempfile
from contextlib import ExitStack
from datetime import UTC
from pathlib import Path

import pytest

from audit.app.importing import import_history
from audit.config.loading import load
from audit.reports.statistics import report
from audit.system.home import Home
from audit.usage.prices import Prices
from storage.filters import Filters
from storage.journal import Journal
from storage.reads.history import History
from tests.support.inline import blank_journal
from tests.support.transcripts import Transcript


class Desk:
    """A journal and a Claude Code folder, used within this process."""

    def __init__(self, folder):
        self.home, self.claude = Home(folder, folder), folder / "claude"
        self.journal = Journal(self.home.journal)

    def transcript(self, *arguments, **options):
        return Transcript(self.claude, *arguments, **options)

    def read(self, *transcripts, **options):
        for transcript in transcripts:
            transcript.save()
        return import_history(self.home, self.journal, load(self.home.config_file), self.claude, **options)

    def prices(self):
        return Prices(self.home, load(self.home.config_file).prices)

    def report(self, by="model", zone=UTC, **filters):
        return report(History(self.journal.reader()), by, Filters(**filters), zone, self.prices())

    def figure(self, name="output_tokens", by=None, **options):
        """In all, or by key."""
        rows, totals = self.report(by or "day", **options)
        return {row["key"]: row[name] for row in rows} if by else totals[name]

    def rows(self, table="protokoll"):
        return list(self.journal.reader().rows(f"SELECT * FROM {table}"))


@pytest.fixture
def new_desk(tmp_path):
    with ExitStack() as stack:

        def fresh():
            folder = Path(tempfile.mkdtemp(dir=tmp_path))
            (folder / "journal.db").write_bytes(blank_journal())
            desk = Desk(folder)
            stack.callback(desk.journal.close)
            return desk

        yield fresh


@pytest.fixture
def desk(new_desk):
    return new_desk()
