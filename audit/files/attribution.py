"""Whose a change is. At a call's start, changes are the user's; at its end, and right after it, they are the call's."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache

from msgspec.structs import replace

from audit.config.files import BackupSettings
from audit.files.call_files import Store
from audit.files.coverage import Coverage
from audit.files.journaling import Names, Recorder, ignored_by_git, worth_journaling
from audit.files.mirror.mirror import Late, Mirror, Unavailable
from audit.files.mirror.shelf import Shelf
from audit.files.permission_wait import SLACK_US
from audit.files.refs import moved_since, reflog_of
from audit.redact.redactor import Redactor
from audit.system.home import Home
from storage.clock import now_us
from storage.errors import JournalError
from storage.event import NewEvent
from storage.file_state import State
from storage.journal import Journal
from storage.mirror.marks import Mark
from storage.mirror.tree import Change, Claim, TreeFile
from storage.reads import watched

END_SECONDS = 30

_AFTERMATH_NS = 60 * 10**9  # how long another hook may take
_LONGEST_CALL_NS = 3600 * 10**9
_MILLISECOND_US = 1000  # a client's times are cut to that
_KEPT_US = 86_400 * 10**6


class Observer:
    def __init__(self, home: Home, settings: BackupSettings, redactor: Redactor, journal: Journal) -> None:
        self._home, self._settings, self._redactor, self._journal = home, settings, redactor, journal
        self.shelf = Shelf(home)
        self.keep_alive: Callable[[], object] = lambda: None
        self.adjust: Callable[[list[Change]], bool] = lambda _: False  # it may touch the files, and says if it has
        self.secret_paths: Callable[[], set[str]] = set
        self.has_failed = False

    def mirror(self, root: str) -> Mirror:
        return Mirror(root, self._home, self._settings, self._redactor)

    def begin(self, root: str, mark: Mark, folders: Iterable[str], seconds: float) -> Mirror | None:
        """None where the mirror is not ready in time. The call works in `folders`, perhaps in a nested repository."""
        mirror = self.mirror(root)
        folder = min((each for each in folders if each.startswith(root)), default=root)
        try:
            with mirror.current(seconds) as file:
                start = file.position()
                mark.reflog = None if mark.is_known else reflog_of(folder)
                placed = replace(mark, root=mirror.key, mirror=mirror.id, start=start, began=start, seen_us=now_us())
                self.shelf.marks().put(placed)
        except Late:
            mirror.start_job()
        except Unavailable:
            pass
        else:
            return mirror
        return None

    def end(self, mark: Mark, event: NewEvent, saved: Mapping[bytes, State], ran_ms: int | None) -> tuple[Mirror, Mark]:
        """Journals what the call changed beyond the `saved` paths. Also returns the mark for its aftermath."""
        with self._opened(mark) as (mirror, file):
            if mark.size_when_asked is not None and ran_ms is not None:
                mark = self._past_the_wait(mirror, mark, event, saved, event.time_us - ran_ms * 1000 - SLACK_US)
            changes = file.changes(mark.start)
            named = Names(mark).among(changes)
            if mark.is_known:
                changes = [each for each in changes if each.path in named]
            else:
                changes = [each for each in changes if each.path in named or each.claim < Claim.NAMED]
            unsaved = [each for each in worth_journaling(changes) if not _is_saved(each, saved.get(each.path))]
            self._record(mirror, mark, unsaved, named, event)
            if changes and self.shelf.marks().count(mark.root) > 1:
                file.claim(mark.start, ((x.path, Claim.NAMED if x.path in named else Claim.SEEN) for x in changes))
            if mark.reflog and (moved := moved_since(mark.reflog, mark.time_us)):
                event.facts.setdefault("files", {}).update(moved)
            changed = [each.path for each in changes]
            ended = replace(mark, has_ended=True, time_us=event.time_us, named=changed)
            return mirror, replace(ended, start=file.position(), seen_us=now_us())

    def follow_up(self, mark: Mark, until: int | None, *, takes_all: bool) -> None:
        """What other hooks did to the files of a call that has ended or, with `takes_all`, to any."""
        with self._opened(mark) as (mirror, file):
            own = set(mark.named)
            changes = _unclaimed(file.changes(mark.start, until), mark, _AFTERMATH_NS)
            changes = worth_journaling([each for each in changes if takes_all or each.path in own])
            self._record(mirror, mark, changes, (), until=until)

    def follow_up_late(self, marks: Sequence[Mark], ends_of_batches: Callable[[str, int, int], list[int]]) -> None:
        """For one session of a client that tells the ends of its batches only afterwards. A deletion has no time."""
        ended = [mark for mark in marks if mark.has_ended and mark.named]
        times = [mark.time_us for mark in ended]
        ends = cache(lambda: ends_of_batches(ended[0].session.decode(), min(times), max(times)))
        for mark in ended:
            until = next_beginning(mark, marks)
            with suppress(Unavailable), self._opened(mark) as (mirror, file):
                own = set(mark.named)
                changes = [each for each in file.changes(mark.start, until) if each.path in own and not each.claim]
                end_us = next((end for end in ends() if end >= mark.time_us), 0) if changes else 0
                in_time = [each for each in changes if _is_written_by(each, end_us + _MILLISECOND_US)]
                self._record(mirror, mark, worth_journaling(in_time), (), until=until)

    def settle(self, mark: Mark) -> None:
        """A call whose end is missing may have changed these, so their earlier states are journaled."""
        with self._opened(mark) as (mirror, file):
            changes = _unclaimed(file.changes(mark.start), mark, _LONGEST_CALL_NS)
            if changes and mark.is_in_background:
                of_calls = set(map(os.fsencode, watched.paths_since(self._journal.reader(), mark.event_id)))
                changes = [each for each in changes if each.path not in of_calls]
            named = Names(mark).among(changes)
            changes = worth_journaling([each for each in changes if each.path in named or not mark.is_known])
            ignored = ignored_by_git(changes)
            self._recorder(mirror).record(file, mark, changes, named=named, ignored=ignored, has_ended=False)

    def settle_all(self, marks: Iterable[Mark], has_run: Callable[[Mark], bool]) -> None:
        """A mark stays where the end may still come."""
        for mark in marks:
            if mark.has_ended or mark.is_overdue:
                continue
            if not has_run(mark):
                self.shelf.marks().remove(mark)
                continue
            with suppress(Unavailable, JournalError):
                self.settle(mark)
                if mark.is_in_background:
                    self.shelf.marks().remove(mark)
                else:
                    self.shelf.marks().put(replace(mark, is_overdue=True))

    def tidy(self, roots: Iterable[str], time_us: int) -> None:
        self.shelf.marks().remove_older(time_us - _KEPT_US)
        for mirror in map(self.mirror, roots):
            with suppress(Unavailable), mirror.locked(0) as file:
                if file.status():
                    mirror.drop_garbage()

    def _past_the_wait(
        self, mirror: Mirror, mark: Mark, event: NewEvent, saved: Collection[bytes], ran_us: int
    ) -> Mark:
        start = mirror.file.position_at(ran_us, mark.start)
        if outdated := [each for each in mirror.file.changes(mark.start, start) if each.path in saved]:
            self._recorder(mirror).correct(mirror.file, outdated, event)
        return replace(mark, start=start, time_us=max(mark.time_us, ran_us), seen_us=max(mark.seen_us, ran_us))

    def _record(
        self,
        mirror: Mirror,
        mark: Mark,
        changes: list[Change],
        named: Collection[bytes],
        event: NewEvent | None = None,
        until: int | None = None,
    ) -> None:
        if not changes:
            return
        ignored = ignored_by_git(changes)
        work = [each for each in changes if each.path in named or each.path not in ignored]
        if until is None and self.adjust(work):
            mirror.refresh()
            changes = [each._replace(after=mirror.file.entry(each.path)) for each in changes]
        recorder = self._recorder(mirror)
        recorder.record(mirror.file, mark, changes, named=named, ignored=ignored, own_event=event)
        self.has_failed |= recorder.has_failed

    def _recorder(self, mirror: Mirror) -> Recorder:
        coverage = Coverage(self._settings, self._home, mirror.root, self._redactor)
        recorder = Recorder(coverage, self._redactor, Store(self._journal).put)
        recorder.keep_alive, recorder.secret_paths = self.keep_alive, self.secret_paths()
        return recorder

    @contextmanager
    def _opened(self, mark: Mark) -> Iterator[tuple[Mirror, TreeFile]]:
        mirror = self.mirror(os.fsdecode(mark.root))
        with mirror.current(END_SECONDS, self.keep_alive) as file:
            if mirror.id != mark.mirror:
                raise Unavailable("it was built anew meanwhile")
            yield mirror, file


def of_what_goes_on(aftermath: Mark) -> Mark:
    """No mirror can tell the changes of a job from the user's, so it counts as a call that never reports its end."""
    running = replace(aftermath, id=None, call=b"&", has_ended=False, is_in_background=True)
    return replace(running, named=[], size_when_asked=None)


def next_beginning(mark: Mark, marks: Iterable[Mark]) -> int | None:
    """The position at which the session's next call in this tree began."""
    others = (each for each in marks if (each.session, each.root) == (mark.session, mark.root))
    return min((each.began for each in others if each.time_us > mark.time_us), default=None)


def _is_saved(change: Change, listed: State | None) -> bool:
    """A formatter's hook runs beside ours, and may have written the file again since it was listed."""
    if listed and change.after and listed.kind == "file" and not listed.skipped:
        return (listed.size, listed.mtime_ns) == (change.after.size, change.after.mtime_ns)
    return listed is not None


def _is_written_by(change: Change, time_us: int) -> bool:
    after = change.after
    return bool(after and 0 < (after.ctime_ns or after.mtime_ns) <= time_us * 1000)


def _unclaimed(changes: list[Change], mark: Mark, within_ns: int) -> list[Change]:
    latest = mark.time_us * 1000 + within_ns
    return [each for each in changes if not each.claim and not (each.after and each.after.ctime_ns > latest)]
