"""Looking after the mirrors: what expires, and what `doctor` says of them."""

import os
from contextlib import closing, suppress

from audit.config.files import MEGABYTE
from audit.config.loading import load_anyhow
from audit.files.mirror.shelf import UNUSED_DAYS, Shelf, lock_of
from audit.files.mirror.trees import is_too_wide
from audit.model.assistant import Findings
from audit.model.paths import expand
from audit.system.home import Home
from storage.clock import now_us, timestamp
from storage.disk import is_locked
from storage.erasure_facts import Erasure
from storage.errors import JournalError
from storage.event import origin
from storage.journal import Journal
from storage.mirror import cache
from storage.mirror.tree import TreeFile
from storage.reads.watched import expired_contents

IGNORED_DAYS = 7

_NAMED = 3
_LEFT_OUT = {
    "large": "too large ([backup] max_mb)",
    "room": "without room ([backup] mirror_mb, or the disk)",
    "unreadable": "unreadable",
    "excluded": "excluded",
    "outside": "outside [backup] paths",
}


def expire(home: Home) -> None:
    """Mirrors that nobody uses, and the contents of ignored files."""
    Shelf(home).remove_unused(UNUSED_DAYS * 86_400 if load_anyhow(home).backup.mirror_mb else 0)
    before = timestamp(now_us() - IGNORED_DAYS * 86_400 * 10**6)
    with suppress(JournalError), closing(Journal(home.journal)) as journal:
        journal.catch_up()
        head = journal.reader().head()[0]
        if digests := list(expired_contents(journal.reader(), before)):
            from storage.erasure import erase  # with the search index

            erase(journal, Erasure("prune", [], before=before, **origin()), digests, needed_after=head)


def examine_mirrors(home: Home) -> Findings:
    settings, shelf = load_anyhow(home).backup, Shelf(home)
    if not settings.mirror_mb:
        yield "note", "switched off by [backup] mirror_mb = 0, so undo has only the files that a call names"
        return
    files = shelf.files()
    yield "ok", f"{sum(map(cache.size, files)) / MEGABYTE:,.0f} of {settings.mirror_mb:,.0f} MB are in use"
    for file in sorted(files):
        with suppress(cache.CacheError):
            yield from _examine(file)
    for path in settings.watch:
        if not os.path.isdir(expand(path)):
            yield "note", f"{path} of [backup] watch is not covered: it is no folder"
    if is_too_wide(here := os.getcwd()):
        yield "note", f"a session in {here} is covered only in the repositories in which its commands run"


def _examine(path: str) -> Findings:
    file = TreeFile(path)
    if not (status := file.status()):
        return
    root = os.fsdecode(status.root)
    if status.problem or not status.is_complete:
        state = "it is being read" if is_locked(lock_of(path)) else "the next session there finishes reading it"
        yield "note", f"{root} is not covered: {status.problem or state}"
        return
    yield "ok", f"{root} is covered: {file.count_files():,} files in {cache.size(path) / MEGABYTE:,.1f} MB"
    skipped = file.skipped_below(status.root)
    for reason, words in _LEFT_OUT.items():
        names = [os.path.relpath(os.fsdecode(path), root) for path, entry in skipped if entry.skipped == reason]
        if names := [name for name in names if name != ".git"]:
            listed = ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else "")
            yield "ok" if reason in ("excluded", "outside") else "note", f"not covered there, as {words}: {listed}"
