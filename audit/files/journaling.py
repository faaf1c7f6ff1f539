"""From what a mirror saw to the journal's states and contents."""

import os
import stat
import time
from collections.abc import Callable, Collection, Iterator, Sequence

from msgspec.structs import replace

from audit.files.coverage import BUILD_OUTPUT, Coverage
from audit.files.repositories import ignored_of
from audit.files.saving import Saver
from audit.files.states import kind_of
from audit.files.survey import lies_in
from audit.redact.file_names import has_secret_name
from audit.redact.redactor import Redactor
from storage.batches import batched
from storage.clock import now_us
from storage.disk import room_for_contents
from storage.event import NewEvent
from storage.file_state import CHANGES, State, path_text
from storage.mirror.marks import Mark
from storage.mirror.tree import Change, Entry, TreeFile

_JOURNALING_SECONDS = 300
PATHS_PER_EVENT = 500  # so that no event holds the journal's lock for long, or outgrows a packet of the server

_LEFT_OUT = ("excluded", "outside")


class Names:
    """The paths that a call names."""

    def __init__(self, mark: Mark) -> None:
        self._paths, self._is_known = set(map(os.fsdecode, mark.named)), mark.is_known
        self._around: set[str] = set()
        for path in self._paths:
            while (path := os.path.dirname(path)) not in self._around:
                self._around.add(path)

    def among(self, changes: Sequence[Change]) -> set[bytes]:
        """With the folders that lead to them, and their hard links."""
        named = [each for each in changes if self._holds(each)]
        linked = {entry.inode for each in named for entry in (each.before, each.after) if entry and entry.links > 1}
        others = (each for each in changes if each.after and each.after.inode in linked)
        return {each.path for each in (*named, *others)}

    def _holds(self, change: Change) -> bool:
        """In `mkdir var && ./run`, the folder does not name what the program puts there."""
        path = os.fsdecode(change.path)
        if path in self._around or path in self._paths:
            return True
        return (self._is_known or not change.after) and lies_in(self._paths, path)


def worth_journaling(changes: Sequence[Change]) -> list[Change]:
    """What is left out of backups counts where it was moved, or is gone and was neither a cache nor build output."""
    arrived = {each.after.inode: each.after for each in changes if each.after and _has_moved(each)}
    departed = {each.before.inode for each in changes if each.before and _has_moved(each)}
    kept = []
    for change in changes:
        before, after = change.before, change.after
        if before and before.skipped in _LEFT_OUT:
            if stat.S_ISDIR(before.mode) and _has_moved(change) and (moved := _as_folder(arrived.get(before.inode))):
                kept.append(change._replace(before=replace(before, mtime_ns=moved.mtime_ns or before.mtime_ns)))
            elif _is_missed(change):
                kept.append(change)
        elif before or (after and (after.skipped not in _LEFT_OUT or after.inode in departed)):
            kept.append(change)
    return kept


def _is_missed(change: Change) -> bool:
    name = os.fsdecode(os.path.basename(change.path))
    if name == ".git":
        return _has_moved(change)
    is_disposable = _as_folder(change.before) and (name in BUILD_OUTPUT or name.startswith((".", "__")))
    return not (change.after or is_disposable)


def _has_moved(change: Change) -> bool:
    return not (change.before and change.after and change.before.inode == change.after.inode)


def _as_folder(entry: Entry | None) -> Entry | None:
    return entry if entry and stat.S_ISDIR(entry.mode) else None


def ignored_by_git(changes: Sequence[Change]) -> set[bytes]:
    paths = {os.fsdecode(each.path): bool(_as_folder(each.after or each.before)) for each in changes}
    return set(map(os.fsencode, ignored_of(paths)))


class Recorder:
    """Journals changes as those of one call."""

    def __init__(self, coverage: Coverage, redactor: Redactor, store: Callable[[NewEvent], None]) -> None:
        self._coverage, self._redactor, self._store = coverage, redactor, store
        self._deadline = time.monotonic() + _JOURNALING_SECONDS
        self._room = 0.0
        self.secret_paths: set[str] = set()
        self.keep_alive: Callable[[], object] = lambda: None
        self.has_failed = False

    def record(
        self,
        file: TreeFile,
        mark: Mark,
        changes: Sequence[Change],
        *,
        named: Collection[bytes],
        ignored: Collection[bytes],
        own_event: NewEvent | None = None,
        has_ended: bool = True,
    ) -> None:
        """A few go into the call's own event, if there is one. Secret files come first, for their values are learnt."""
        changes = sorted(changes, key=lambda change: not has_secret_name(path_text(os.fsdecode(change.path))))
        for some in batched(changes, PATHS_PER_EVENT):
            event = NewEvent(CHANGES)
            saver = self._saver(event)
            pairs = list(self._pairs(file, saver, some, named, ignored, has_ended))
            saver.finish(before=(before for before, _ in pairs), after=(after for _, after in pairs if has_ended))
            self.has_failed |= saver.has_failed
            if pairs:
                event.facts["files"]["seen_us"] = [mark.seen_us, now_us()]
            if own_event and len(changes) <= PATHS_PER_EVENT:
                _merge(event, own_event)
            elif pairs:
                event.facts["assistant"], event.facts["files"]["call"] = mark.assistant, mark.event_id
                self._store(event)

    def correct(self, file: TreeFile, changes: Sequence[Change], event: NewEvent) -> None:
        """These were saved before the call, and had changed again when it began to run."""
        saver = self._saver(event)
        states = (self._read(file, path_text(os.fsdecode(each.path)), each.after) for each in changes)
        saver.finish(found=(saver.keep(*each) for each in states))

    def _saver(self, event: NewEvent) -> Saver:
        saver = Saver(event, self._redactor, self._store)
        saver.secret_paths = self.secret_paths
        self._room = room_for_contents(self._coverage.own_folder)
        return saver

    def _pairs(
        self,
        file: TreeFile,
        saver: Saver,
        changes: Sequence[Change],
        named: Collection[bytes],
        ignored: Collection[bytes],
        has_ended: bool,
    ) -> Iterator[tuple[State, State]]:
        for change in changes:
            self.keep_alive()
            path = path_text(os.fsdecode(change.path))
            if (name := self._coverage.redacted(path)) != path:  # facts are never erased
                yield State(name, "unknown", skipped="name"), State(name, "unknown", skipped="name", size=0)
                continue
            (before, old), (after, new) = (self._read(file, path, entry) for entry in (change.before, change.after))
            if old == new and before.equals(after):
                continue
            is_named, is_ignored = change.path in named, change.path in ignored
            for state in (before, after):
                state.unnamed, state.ignored = not is_named, is_ignored and not is_named
            after.by_product = is_ignored and is_named
            yield saver.keep(before, old), saver.keep(after, new if has_ended else None)

    def _read(self, file: TreeFile, path: str, entry: Entry | None) -> tuple[State, bytes | None]:
        if not entry:
            return State(path, "absent"), None
        kind = kind_of(entry.mode)
        state = State(path, kind, mode=stat.S_IMODE(entry.mode), uid=entry.uid, gid=entry.gid, skipped=entry.skipped)
        state.size = None if kind == "folder" else entry.size
        if entry.pack and time.monotonic() > self._deadline:
            state.skipped = "time"
        elif entry.pack and entry.size > self._room:
            state.skipped, self.has_failed = "disk", True
        if state.skipped:
            state.inode, state.mtime_ns = entry.inode, entry.mtime_ns
            return state, None
        state.inode = entry.inode if kind == "file" and entry.links > 1 else None
        self._room -= entry.size
        return state, file.content(entry) if entry.pack else None


def _merge(event: NewEvent, into: NewEvent) -> None:
    into.contents += event.contents
    files = into.facts.setdefault("files", {})
    for name, items in event.facts["files"].items():
        files[name] = items if name == "seen_us" else [*files.get(name, ()), *items]
