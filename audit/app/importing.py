"""Importing the assistants' history."""

from pathlib import Path

from audit.assistants.registry import ASSISTANTS, DEFAULT
from audit.config.schema import Config
from audit.system.home import Home
from audit.usage.imported import Summary, Track, given_up
from audit.usage.prices import Prices
from audit.usage.unread import unread
from storage.journal import Journal
from storage.reads import imports
from storage.usage_facts import Extent


def import_history(
    home: Home,
    journal: Journal,
    config: Config,
    folder: Path | None = None,
    since_install: bool = False,
    track: Track | None = None,
) -> Summary:
    """Prompts, calls and usage from an assistant's folder; by default from the user's own."""
    journal.catch_up()
    reader = journal.reader()
    extent: Extent = "recent" if since_install else "all"
    since_us = imports.installed_us(reader) if since_install else 0
    found = {assistant: list(assistant.transcripts.found_in(folder)) for assistant in ASSISTANTS.values()}
    others = {path for assistant, paths in found.items() if assistant is not DEFAULT for path in paths}
    found[DEFAULT] = [path for path in found[DEFAULT] if path not in others]
    pieces = [piece for each, paths in found.items() for piece in unread(reader, each, paths, extent, since_us)]
    summary = Summary()
    if pieces:
        from audit.app.reading_in import read_in  # with the redactor and the shell reader

        summary = read_in(home, journal, config, pieces, extent, since_us, track)
    summary.transcripts = sum(map(len, found.values()))
    if events := given_up(journal.reader()):
        journal.append_all(events)
    if summary.responses and not since_install:
        Prices(home, {}).look_up(imports.models(journal.reader()))
    return summary
