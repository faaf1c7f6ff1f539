"""While the client waits for the user's permission, the user may save files. Those changes are not the call's.

No hook says when the wait ends. So an idle worker keeps the mirror current, which notes when it saw each change, and
the call's end says how long it ran.
"""

import os
from contextlib import suppress

from audit.config.loading import load_anyhow
from audit.files.mirror import watcher
from audit.files.mirror.mirror import Mirror, Unavailable
from audit.files.mirror.shelf import Shelf
from audit.redact.redactor import Redactor
from audit.system.home import Home
from storage.clock import now_us
from storage.mirror import cache
from storage.mirror.marks import Mark

GLANCE_SECONDS = 0.25
SLACK_US = 1_000_000  # between the end of a call and the start of our hook

_SCAN_SECONDS = 0.03
_LONGEST_WAIT_US = 12 * 3600 * 10**6
_MOST_GROWTH = 20 << 20  # past that, the call has long been running, and its drafts would fill the mirror


def note_question(shelf: Shelf, session: bytes) -> None:
    """The client does not say which of the session's open calls it asks about."""
    marks = shelf.marks()
    with marks.transaction():
        for mark in marks.of_session(session):
            if not (mark.has_ended or mark.is_in_background) and mark.size_when_asked is None:
                mark.size_when_asked = _size(shelf, mark)
                marks.put(mark)


def glance(home: Home) -> bool:
    """Whether a call may still be waiting."""
    shelf = Shelf(home)
    if not (watcher.shared and shelf.has_marks()):
        return False
    with suppress(cache.CacheError, OSError):
        roots = {mark.root for mark in shelf.marks().all() if _may_wait(shelf, mark)}
        roots = set(filter(watcher.shared.is_watching, roots))  # a scan takes too long to repeat
        for root in roots:
            mirror = Mirror(os.fsdecode(root), home, load_anyhow(home).backup, Redactor())
            with suppress(Unavailable), mirror.current(_SCAN_SECONDS):
                pass
        return bool(roots)
    return False


def _may_wait(shelf: Shelf, mark: Mark) -> bool:
    if mark.size_when_asked is None or mark.has_ended or mark.is_overdue:
        return False
    has_grown = _size(shelf, mark) > mark.size_when_asked + _MOST_GROWTH
    return not has_grown and now_us() < mark.time_us + _LONGEST_WAIT_US


def _size(shelf: Shelf, mark: Mark) -> int:
    return cache.size(shelf.file_of(os.fsdecode(mark.root)))
