"""Putting saved states back. What is replaced is in the journal before the first file is touched."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING

from audit.files.place import Owner, Place
from audit.files.plan import Step, read_now
from audit.files.saving import Saver
from audit.files.states import look
from audit.files.wording import SKIP_REASONS
from storage.disk import is_draft_name
from storage.errors import Failure
from storage.event import Facts, NewEvent
from storage.file_state import OPERATION, State
from storage.journal import Journal

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

_BYTECODE = "__pycache__"
_FEW_FLUSHES = 4
_FLUSHES_AT_ONCE, _STATES_PER_EVENT, _BATCH_BYTES = 32, 1000, 4 << 20


class Operation:
    """One run of `audit undo` or `audit restore`. Each step may be repeated, so a run that was killed can be too."""

    def __init__(
        self, command: str, journal: Journal | None, redactor: "Redactor", content: Callable[[str], bytes]
    ) -> None:
        """It takes a journal unless nothing is replaced. `content` gives the bytes for a digest."""
        self.id = f"{command}-{os.urandom(4).hex()}"
        self._is_undo = command == "undo"
        self.problems: dict[str, str] = {}
        self.kept_folders: dict[str, list[str]] = {}  # each with the names in it
        self._journal, self._redactor, self._content = journal, redactor, content

    def run(self, steps: Sequence[Step], undone: Iterable[int] = (), only: Sequence[str] | None = None) -> None:
        """`undone` are the events whose changes it takes back, and `only` their paths if it takes back no others."""
        moves = [step for step in steps if step.action == "move back"]
        writes = [step for step in steps if step.action in ("restore", "recreate", "remove")]
        if moves:  # they replace nothing, and the other steps count on them
            self._record("before", _ends_of(moves))
            for step in moves:
                _move(step)
            self._record("after", _ends_of(moves))
        _refresh(writes)
        self._record("before", map(_unchanged_since_the_plan, writes))
        self._for_each(filter(_is_in_the_way, reversed(writes)), self._clear)
        for place, folder in {(step.place, os.path.dirname(step.path)) for step in writes}:
            _remove_drafts(place, folder)
        for kind in ("folder", "file", "link"):
            self._for_each((step for step in writes if step.wanted.kind == kind), self._put)
        for step in reversed(writes):  # last, since a folder's mode may forbid writing in it
            if step.wanted.kind == "folder":
                with self._attempt(step):
                    _set_owner_and_mode(step)
        self._flush_all(writes)
        _refresh(writes)
        results = map(self._result, writes)
        outcome: Facts = {"undone": sorted(set(undone))} | ({} if only is None else {"undone_paths": only})
        self._record("after", results, None if self.problems else outcome)

    def _record(self, stage: str, states: Iterable[tuple[State, bytes | None]], outcome: Facts | None = None) -> None:
        """In as many events as it takes; the last one has the outcome."""
        remaining, is_last = iter(states), False
        while self._journal and not is_last:
            event = NewEvent(OPERATION)
            saver = Saver(event, self._redactor, self._journal.append)
            some = [saver.keep(*each) for each in islice(remaining, _STATES_PER_EVENT)]
            is_last = len(some) < _STATES_PER_EVENT
            event.facts["files"] = {"operation": self.id} | (outcome if outcome and is_last else {})
            saver.finish(**{stage: some})
            self._journal.append(event)

    def _result(self, step: Step) -> tuple[State, bytes | None]:
        """What an undo has put back is in the journal already, and has been searched for secrets."""
        state, data = read_now(step.path, step.place)
        if not (self._is_undo and state.digest and state.digest == step.wanted.digest):
            return state, data
        state.secret = step.wanted.secret
        return state, None

    def _for_each(self, steps: Iterable[Step], action: Callable[[Step], None]) -> None:
        """What fails in a batch is tried again by itself, which tells why, and may find another way."""
        for batch in _batches(steps):
            try:
                _refresh(batch)
                with batch[0].place.together() as failed:
                    for step in batch:
                        with self._attempt(step):
                            action(step)
            except Failure:
                failed = {step.path for step in batch}
            for step in (step for step in batch if step.path in failed):
                with self._attempt(step):
                    _refresh([step])
                    action(step)

    @contextmanager
    def _attempt(self, step: Step) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.problems.setdefault(step.name, error.strerror or str(error))
        except Failure as failure:
            self.problems.setdefault(step.name, str(failure))

    def _flush_all(self, steps: Sequence[Step]) -> None:
        """Each file, and each folder once. One after the other, they would take most of the time."""
        paths = {(step.place, step.path): step for step in steps if step.wanted.kind == "file"}
        paths |= {(step.place, os.path.dirname(step.path)): step for step in steps}
        work = [(step, path) for (_, path), step in paths.items()]
        if len(work) <= _FEW_FLUSHES:
            self._flush(work)
            return
        from concurrent.futures import ThreadPoolExecutor  # with logging

        shares = (work[start::_FLUSHES_AT_ONCE] for start in range(min(len(work), _FLUSHES_AT_ONCE)))
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
            list(pool.map(self._flush, shares))

    def _flush(self, work: Iterable[tuple[Step, str]]) -> None:
        for step, path in work:
            with self._attempt(step), suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                step.place.flush(path)

    def _clear(self, step: Step) -> None:
        _check_folder_of(step)
        if step.found.kind != "folder":
            _unchanged_since_the_plan(step)
            step.place.unlink(step.path)
        elif step.action == "remove" and not _is_emptied(step):
            self.kept_folders[step.name] = sorted(step.place.listdir(step.path))
        else:
            step.place.rmdir(step.path)

    def _put(self, step: Step) -> None:
        place, path, wanted = step.place, step.path, step.wanted
        if step.name in self.problems:
            return
        _check_folder_of(step)
        place.makedirs(os.path.dirname(path))
        if wanted.kind == "folder":
            place.makedirs(path, 0o700)
            return
        now, _ = read_now(path, place)
        if now.equals(wanted):
            return
        if now.kind != "absent" and not now.holds_the_same_as(step.found):
            raise Failure("it changed while this command ran")
        data = self._content(wanted.digest or "")
        if wanted.kind == "link":
            place.symlink(data, path)
            _set_owner_and_mode(step)
        elif _must_keep_its_inode(step, now) or not _replace(step, data):
            place.overwrite(path, data)
            _set_owner_and_mode(step)


def _is_in_the_way(step: Step) -> bool:
    """Whether a rename cannot replace what is there."""
    kinds = step.found.kind, step.wanted.kind
    return step.found.kind != "absent" and kinds not in (("file", "file"), ("link", "file"), ("folder", "folder"))


def _is_emptied(step: Step) -> bool:
    """Python's bytecode alone does not keep a new folder, which would go on being importable."""
    place, cache = step.place, f"{step.path}/{_BYTECODE}"
    names = place.listdir(step.path)
    if names != [_BYTECODE] or place.islink(cache) or not place.isdir(cache):
        return not names
    compiled = place.listdir(cache)
    if not all(name.endswith(".pyc") for name in compiled):
        return False
    for name in compiled:
        place.unlink(f"{cache}/{name}")
    place.rmdir(cache)
    return True


def _batches(steps: Iterable[Step]) -> Iterator[list[Step]]:
    """Each is of one place."""
    batch: list[Step] = []
    size = 0
    for step in steps:
        is_full = len(batch) == step.place.FILES_AT_ONCE or size > _BATCH_BYTES
        if batch and (is_full or step.place is not batch[0].place):
            yield batch
            batch, size = [], 0
        batch.append(step)
        size += (step.wanted.size or 0) + (step.found.size or 0)
    if batch:
        yield batch


def _refresh(steps: Sequence[Step]) -> None:
    for place in {step.place for step in steps}:
        paths = [step.path for step in steps if step.place is place]
        place.refresh(paths)
        place.expect_reads(paths)


def _ends_of(moves: Sequence[Step]) -> Iterator[tuple[State, None]]:
    for step in moves:
        for state in (look(step.source, step.place), look(step.path, step.place)):
            state.skipped = step.wanted.skipped if state.inode else None
            yield state, None


def _unchanged_since_the_plan(step: Step) -> tuple[State, bytes | None]:
    state, data = read_now(step.path, step.place)
    if state.skipped:
        raise Failure(f"{step.name} cannot be saved first, since it {SKIP_REASONS[state.skipped]}; move it aside")
    if not (state.holds_the_same_as(step.found) or step.found.kind == "absent"):  # a move may have brought it
        raise Failure(f"{step.name} changed while this command ran; run it again")
    return state, data


def _check_folder_of(step: Step) -> None:
    folder = os.path.dirname(step.path)
    if step.place.realpath(folder) != folder:
        raise OSError(errno.ELOOP, "its folder has become a symlink", step.path)


def _move(step: Step) -> None:
    step.place.refresh([step.path])
    if step.place.lexists(step.path):
        raise Failure(f"{step.name} appeared while this command ran; run it again")
    _check_folder_of(step)
    step.place.makedirs(os.path.dirname(step.path))
    step.place.rename(step.source, step.path)


def _must_keep_its_inode(step: Step, now: State) -> bool:
    """A rename would part it from its hard links, or from an owner that only root could give it."""
    place, wanted = step.place, step.wanted
    is_foreign = now.kind == "file" and now.uid == wanted.uid and place.geteuid() not in (0, now.uid)
    return (is_foreign and place.may_write(step.path)) or bool(now.inode and now.inode == wanted.inode)


def _replace(step: Step, data: bytes) -> bool:
    """False for a file that cannot be renamed over: its folder is read-only, or it is mounted by itself."""
    try:
        step.place.replace(step.path, data, step.wanted.mode or 0, _owner_of(step.wanted))
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EROFS, errno.EBUSY) and step.place.isfile(step.path):
            return False
        raise
    return True


def _owner_of(state: State) -> Owner | None:
    return None if state.uid is None or state.gid is None else (state.uid, state.gid)


def _set_owner_and_mode(step: Step) -> None:
    place, path, wanted = step.place, step.path, step.wanted
    if owner := _owner_of(wanted):
        with suppress(PermissionError):
            place.lchown(path, owner)
    if wanted.mode not in (None, look(path, place).mode) and not place.islink(path):
        place.chmod(path, wanted.mode or 0)


def _remove_drafts(place: Place, folder: str) -> None:
    """A run that was killed may have left one."""
    with suppress(OSError):
        for name in filter(is_draft_name, place.listdir(folder)):
            place.unlink(os.path.join(folder, name))
